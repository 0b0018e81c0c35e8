export { first } from "./first/index.ts"
export { second } from "./second/index.ts"
