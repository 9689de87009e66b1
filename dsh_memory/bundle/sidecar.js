// Keeps one Python process running: starts it, notices when it dies or hangs, and starts it again.
import { spawn } from 'node:child_process'
import { mkdirSync } from 'node:fs'
import { interpreters } from './python.js'
import { guarded, say, warn, within } from './report.js'
import { connect } from './rpc.js'

const START_MS = 5000
const GIVE_UP_START_MS = 30_000
const SUSPECT_MS = 500
const PING_MS = 5000
const LAST_PING_MS = 2000
const STUCK_MS = 300_000
const EXIT_MS = 6000
const BACKOFF_MS = { first: 250, longest: 60_000 }
const NOT_INSTALLED = 78
// Exits quietly where the package is missing, so that the next interpreter can be tried.
const LAUNCH = `import importlib.util as u, runpy, sys
u.find_spec("dsh_memory") or sys.exit(${NOT_INSTALLED})
runpy.run_module("dsh_memory.host.sidecar", run_name="__main__")`

const down = (key, values) => Object.assign(new Error(say(key, values)), { code: 'DOWN' })
const later = (ms, work) => setTimeout(guarded(work), ms).unref()

export class Sidecar {
  #options
  #process // { child, rpc, exited }
  #ready // resolves to #process once it has answered; rejects while there is none
  #backoff = BACKOFF_MS.first
  #retry
  #checking = false
  #stopped = false

  /** `onReady` gets the answer to `hello` after each start. */
  constructor(options) {
    this.#options = options
    this.#start(true)
  }

  #become(ready) {
    this.#ready = ready
    ready.catch(() => {})
  }

  /** Calls wait for a `promising` start. After a start that failed they get that failure, until one succeeds. */
  #start(promising) {
    const starting = this.#find()
    if (promising) {
      const patience = within(START_MS, starting)
      this.#become(patience.catch((error) => Promise.reject(error.code === 'LATE' ? down('bridge.starting') : error)))
    }
    starting.then((running) => this.#serve(running)).catch((error) => this.#startLater(error, false))
  }

  async #find() {
    let failure = down('bridge.noPython')
    for (const python of interpreters()) {
      if (this.#stopped) break
      const running = this.#spawn(python)
      try {
        return { ...running, hello: await within(GIVE_UP_START_MS, running.rpc.call('hello', this.#options.hello)) }
      } catch (error) {
        running.child.kill('SIGKILL')
        if (running.child.exitCode !== NOT_INSTALLED) failure = error
        if (error.code === 'LATE') break
      }
    }
    throw failure
  }

  #spawn(python) {
    const { cwd, environment, methods } = this.#options
    // Python imports from its working directory, so that must never be the user's project.
    mkdirSync(cwd, { recursive: true, mode: 0o700 })
    const child = spawn(python, ['-X', 'utf8', '-c', LAUNCH], { cwd, env: environment(), windowsHide: true })
    const exited = new Promise((resolve) => {
      child.on('error', (error) => resolve(error.code)).on('exit', (code, signal) => resolve(signal ?? code))
    }).then((cause) => down('bridge.down', { cause }))
    // Relayed, not inherited: whoever waits for the end of the host's output must not wait for Python too.
    child.stderr.on('data', (chunk) => process.stderr.write(chunk)).on('error', () => {})
    const rpc = connect(child.stdout, child.stdin, methods)
    exited.then(rpc.close, warn)
    this.#process = { child, rpc, exited }
    return this.#process
  }

  async #serve(running) {
    const since = performance.now()
    if (!this.#stopped) {
      this.#become(Promise.resolve(running))
      guarded(this.#options.onReady)(running.hello)
    }
    const reason = await running.exited
    if (performance.now() - since > BACKOFF_MS.longest) this.#backoff = BACKOFF_MS.first
    this.#startLater(reason, true)
  }

  #startLater(error, promising) {
    if (this.#stopped) return
    warn(error)
    this.#become(Promise.reject(error.code === 'DOWN' ? error : down('bridge.down', { cause: error.message })))
    this.#retry = later(this.#backoff, () => this.#start(promising))
    this.#backoff = Math.min(this.#backoff * 2, BACKOFF_MS.longest)
  }

  /** Python answers `ping` from its reading thread, however busy it is. Silence means that it is frozen. */
  async #check({ child, rpc }) {
    if (this.#checking) return
    this.#checking = true
    await within(PING_MS, rpc.call('ping')).catch(() => child.kill('SIGKILL'))
    this.#checking = false
  }

  /** Rejects with code DOWN when there is no sidecar. One that takes `stuckMs` over this call is replaced. */
  async call(method, params, stuckMs = STUCK_MS) {
    const running = await this.#ready
    const timers = [later(SUSPECT_MS, () => this.#check(running))]
    if (Number.isFinite(stuckMs)) timers.push(later(stuckMs, () => running.child.kill('SIGKILL')))
    return running.rpc.call(method, params).finally(() => timers.forEach(clearTimeout))
  }

  /** The end of its input tells Python to finish its writes and exit. It is then started again. */
  restart() {
    const { child } = this.#process
    child.stdin.end()
    later(EXIT_MS, () => child.kill('SIGKILL'))
  }

  /** Hands over the `unfinished` calls, and does not wait for the exit, which would hold up a one-shot host. */
  async stop(unfinished) {
    this.#stopped = true
    clearTimeout(this.#retry)
    this.#become(Promise.reject(down('bridge.stopped')))
    if (!this.#process) return
    const { child, rpc } = this.#process
    for (const { method, params } of unfinished) rpc.call(method, params).catch(() => {}) // their markers stay
    await within(LAST_PING_MS, rpc.call('ping')).catch(() => child.kill('SIGKILL'))
    this.restart()
    for (const handle of [child, child.stdout, child.stderr]) handle.unref()
  }
}
