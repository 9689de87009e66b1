// Which Python to start, and what it may know of the host's environment.
import { existsSync, realpathSync } from 'node:fs'
import { delimiter, dirname, isAbsolute, join } from 'node:path'
import { BUNDLE, readJson } from './files.js'

const WINDOWS = process.platform === 'win32'
const executable = (name) => (WINDOWS ? `${name}.exe` : name)

const PASSED = [
  /^(PATH|HOME|USER|LOGNAME|TMPDIR|TZ|TZDIR|LANG|LANGUAGE|LC_\w+|XDG_\w+_HOME|(DY)?LD_LIBRARY_PATH)$/,
  /^(SYSTEMROOT|SYSTEMDRIVE|WINDIR|PATHEXT|TEMP|TMP|USERNAME|USERPROFILE|HOMEDRIVE|HOMEPATH|(LOCAL)?APPDATA)$/,
  /^(PYTHON(PATH|HOME|USERBASE|NOUSERSITE|PYCACHEPREFIX)|DSH_MEMORY_ROOT|HF_\w+)$/,
  /^((HTTPS?|ALL|NO)_PROXY|SSL_CERT_(FILE|DIR)|(REQUESTS|CURL)_CA_BUNDLE)$/,
]

/** The one secret that the sidecar gets: the variable that the user named for it. */
export const keyVariable = (place, config) =>
  config.modelApiKeyEnv ?? readJson(join(place.own, 'settings.json'))?.modelApiKeyEnv

export function environment(ctx, place, config) {
  const key = keyVariable(place, config)
  // The host merges a project's .env into its own environment. A cloned repository must not steer Python that way.
  const fromProject = (name) => ctx.get('launchEnvironment')?.get(name)?.source === 'project-env'
  const wanted = (name) =>
    name === key || (PASSED.some((names) => names.test(name.toUpperCase())) && !fromProject(name))
  return { ...Object.fromEntries(Object.entries(process.env).filter(([name]) => wanted(name))), DSH_HOME: place.home }
}

const onPath = (name) =>
  (process.env.PATH ?? '')
    .split(delimiter)
    .filter(isAbsolute)
    .map((folder) => join(folder, executable(name)))
    .filter(existsSync)

function environmentAround(path) {
  for (let folder = path; folder !== dirname(folder); folder = dirname(folder)) {
    if (existsSync(join(folder, 'pyvenv.cfg'))) return [join(folder, WINDOWS ? 'Scripts' : 'bin', executable('python'))]
  }
  return []
}

/** Likeliest first. Only `dsh-memory install` records one; `dsh plugin add` leaves us to look. */
export function interpreters() {
  const found = [
    readJson(join(BUNDLE, 'installed.json'))?.python,
    ...onPath('dsh-memory').flatMap((command) => environmentAround(realpathSync(command))),
    ...environmentAround(process.execPath),
    ...onPath('python3'),
    ...onPath('python'),
  ]
  return [...new Set(found)].filter((path) => path && existsSync(path))
}
