import type { FirstFeature, SecondFeature } from "../host.ts"

export const first: FirstFeature = () => ({})
export const second: SecondFeature = async () => {}
