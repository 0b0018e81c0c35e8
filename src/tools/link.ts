export type ToolsToNeovim = { type: "tools" }
export type ToolsFromNeovim = { type: "tools" }
