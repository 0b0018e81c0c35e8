export { first } from "./first.ts"
export { second } from "./second.ts"
