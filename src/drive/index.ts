export type { Answer, Effect, PermissionRequest, SessionOptions } from "./dialect.ts"
export type { Model, ModelRequest, Reply, Script, Step, ToolCall } from "./model.ts"
export { type LaunchOptions, launch, type OpenCode, prepare, type Session, type Turn } from "./opencode.ts"
export { type Files, Sandbox } from "./sandbox.ts"
