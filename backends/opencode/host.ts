// What each feature of the plugin is given, on each generation.
import type { Plugin as Second } from "@opencode/plugin"
import type { Hooks, PluginInput } from "@opencode-ai/plugin"
import type { Editor } from "../../src/editor.ts"

export type Context = Second.Context

/** 1.x: returns hooks. Hooks of the same name from several features all run, in feature order. */
export type FirstFeature = (input: PluginInput, editor: Editor) => Hooks | Promise<Hooks>

/** 2.x: registers hooks. `signal` aborts when the plugin is unloaded. */
export type SecondFeature = (context: Context, editor: Editor, signal: AbortSignal) => Promise<void>
