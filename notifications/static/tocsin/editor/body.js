// The message's body, in whichever mode is chosen. Looking in another mode changes nothing: the
// text takes that mode's format only when it is edited there.

import { onPress, press } from "./dom.js"
import { Lossy, markdownToHtml, textToHtml } from "./markup.js"
import { Visual } from "./visual.js"
import { toMarkdown } from "./writers.js"

const PREFERRED_MODE = "tocsin.editor.mode"

export class Body {
  constructor(parts, settings, call, onChange) {
    Object.assign(this, { parts, settings, call, onChange })
    parts.source.addEventListener("input", () => this.write(parts.source.value))
    onPress(parts.modes, (mode) => {
      if (!this.isEmail) return this.onChange({ format: mode }), press(parts.modes, (this.mode = mode))
      localStorage.setItem(PREFERRED_MODE, mode)
      this.show(mode, { isAsked: true })
    })
  }

  /** `text` is read again whenever the mode changes. */
  open(channel, text) {
    this.isEmail = channel.key === "email"
    this.text = text
    const chatModes = channel.fields.includes("format") ? ["markdown", "text"] : []
    const modes = this.isEmail ? ["visual", "html", "markdown", text().format] : chatModes
    for (const each of this.parts.modes.children) each.hidden = !modes.includes(each.value)
    this.parts.modes.hidden = !modes.length
    const { format } = text()
    this.show(this.isEmail && localStorage.getItem(PREFERRED_MODE) !== format ? "visual" : format)
  }

  async show(mode, { isAsked = false } = {}) {
    const turn = (this.turn = Symbol())
    const { visual, source, modes, modeNote } = this.parts
    const { body, format } = this.text()
    let shown = body
    let note = ""
    visual.inert = source.inert = true // until they hold this text
    try {
      if (mode !== format) shown = await this.converted(body, format, mode)
    } catch (error) {
      if (!(error instanceof Lossy)) throw error
      if (mode === "visual") {
        mode = format
        note = isAsked && `${error.message} The visual editor would lose that, so it stays as source.`
      } else note = `${error.message} So it is shown as written, and an edit here changes its format.`
    }
    if (turn !== this.turn) return
    press(modes, (this.mode = mode))
    Object.assign(modeNote, { textContent: note, hidden: !note })
    Object.assign(visual, { hidden: mode !== "visual", inert: false })
    Object.assign(source, { hidden: mode === "visual", inert: false, spellcheck: mode === "text" })
    source.className = this.isEmail ? "te-code" : ""
    if (mode === "visual") this.visual.show(shown)
    else source.value = shown
  }

  async converted(body, format, mode) {
    if (mode === "text") throw new Lossy("Plain text has no formatting.")
    const render = async (text) => {
      const { html, problems } = await this.call("markdown", { body: text })
      if (problems) throw new Lossy("The server could not convert its Markdown.")
      return html
    }
    const html =
      format === "html" ? body : format === "text" ? textToHtml(body) : await markdownToHtml(body, render)
    if (mode === "html") return html
    const prose = await import(this.settings.proseModule)
    this.visual ??= new Visual(prose, this.parts.visual, {
      isReadOnly: this.settings.isReadOnly,
      onInput: (html) => this.write(html),
      onDocument: (html) => (this.write(html), this.show("html")),
    })
    const doc = this.visual.read(html)
    return mode === "visual" ? doc : toMarkdown(doc.toJSON())
  }

  write(body) {
    this.onChange({ body, format: this.mode === "visual" ? "html" : this.mode })
  }

  /** Selects a line of the source as it is saved. */
  async goTo(line) {
    await this.show(this.text().format)
    const { source } = this.parts
    const lines = source.value.split("\n")
    const start = lines.slice(0, line - 1).reduce((sum, each) => sum + each.length + 1, 0)
    source.setSelectionRange(start, start)
    source.focus() // scrolls to the caret
    source.setSelectionRange(start, start + (lines[line - 1] ?? "").length)
  }
}
