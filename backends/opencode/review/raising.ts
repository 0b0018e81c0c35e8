import type { Editor } from "../../../src/editor.ts"

/**
 * OpenCode allows edits by default. stet raises that default, and only that, to a question while the project has a
 * Neovim. "Always" turns the raising off until that Neovim quits.
 */
export class Raising {
  always = false
  readonly #editor: Editor

  constructor(editor: Editor) {
    this.#editor = editor
    editor.on("unlink", () => {
      this.always &&= editor.current !== undefined
    })
  }

  get wanted(): boolean {
    return !this.always && this.#editor.find()
  }
}
