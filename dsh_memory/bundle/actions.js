// What a tool call came to, as Python's `Action`. Nothing else of its arguments or its output leaves this file.
import { isAbsolute, join, relative, resolve, sep } from 'node:path'
import { stripVTControlCharacters } from 'node:util'
import { BUNDLE, readJson } from './files.js'

// Far more than Python keeps, so that it sees a secret whole.
const LINE_CHARS = 1000
const [NOISE, ...CAUSES] = Object.values(readJson(join(BUNDLE, 'error-lines.json'))).map(
  (pattern) => new RegExp(pattern),
)
const SHELLS = ['bash', 'pwsh']
const FILE_TOOLS = { read: 'read', read_image: 'read', write: 'edit', edit: 'edit', str_replace_editor: 'edit' }
// The calls inside run_code are logged one by one.
const UNRECORDED = /^(memory_|ask_user_question$|run_code$)/
const HERE_DOCUMENT = /((?<!<)<<-? ?["'\\]?[A-Za-z_][^\n]*)\n.*/s
// A shell reports a failed command in its last lines, and not as an error.
const FAILED =
  /(?:^|\n)\[(exit code: (?!0\])-?\d+|killed by signal: \w+|timed out after \d+ms|Command finished with exit code (?!0\])-?\d+|Command timed out or OOM)\]\s*$/
const DENIED = /^\[sandbox: /m
const UNFINISHED = /^started background job |^\[still running after |^\[stopped: /m

const linesOf = (text) =>
  stripVTControlCharacters(text)
    .split(/[\r\n]+/)
    .map((line) => line.trim().slice(0, LINE_CHARS))

/** The first line that names the cause, as Python's `error_line` finds it. */
export function errorLine(output) {
  const lines = linesOf(output).filter((line) => !NOISE.test(line))
  for (const cause of CAUSES) {
    const found = lines.find((line) => cause.test(line))
    if (found) return found
  }
  return ''
}

/** 'passed', 'failed', 'unfinished', or 'refused' for a command that the sandbox or the user did not let run. */
export function outcomeOf(name, isError, output) {
  if (!SHELLS.includes(name)) return isError ? 'failed' : 'passed'
  const end = output.slice(-LINE_CHARS)
  if (isError || DENIED.test(end)) return 'refused'
  if (UNFINISHED.test(end)) return 'unfinished'
  return FAILED.test(end) ? 'failed' : 'passed'
}

/** Undefined for a call that is not recorded. Paths start from `cwd`, and are given relative to `root`. */
export function actionOf({ name, input, isError, output, meta, error }, cwd, root) {
  const outcome = outcomeOf(name, isError, output)
  if (outcome === 'refused' || UNRECORDED.test(name)) return undefined
  const path = meta?.path ?? input.file_path ?? input.path
  const action = (tool, target, detail) => ({
    tool,
    target: target.slice(0, LINE_CHARS).toWellFormed(),
    ...(outcome === 'failed' && { ok: false, detail: detail().toWellFormed() }),
  })
  if (SHELLS.includes(name) && typeof input.command === 'string') {
    const command = input.command.replace(HERE_DOCUMENT, '$1')
    return action(outcome === 'unfinished' ? 'other' : 'run', command, () => commandError(output))
  }
  const detail = () => {
    const [line] = linesOf(output)
    // An edit's error may quote the text that it looked for.
    const texts = [input.old_string, input.old_str].flatMap((text) => (typeof text === 'string' ? linesOf(text) : []))
    return texts.some((text) => text && line.includes(text)) ? (error?.code ?? '') : line
  }
  if (!Object.hasOwn(FILE_TOOLS, name) || typeof path !== 'string') return action('other', name, detail)
  return action(input.command === 'view' ? 'read' : FILE_TOOLS[name], within(root, resolve(cwd, path)), detail)
}

function commandError(output) {
  const [marker, status] = FAILED.exec(output.slice(-LINE_CHARS))
  const text = output.slice(0, -marker.length)
  const complaint = linesOf(text.split(/^\[stderr\]\n/m)[1] ?? '').findLast((line) => line && !NOISE.test(line))
  return errorLine(text) || complaint || status
}

function within(root, path) {
  const inner = relative(root, path)
  return (isAbsolute(inner) || inner.split(sep)[0] === '..' ? path : inner || '.').replaceAll(sep, '/')
}
