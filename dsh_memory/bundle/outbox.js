// One conversation's calls to the sidecar: sent in order, and kept until Python has acknowledged them.
import { warn } from './report.js'

// Longer than Python waits for a file lock.
const STUCK_MS = 75_000

export class Outbox {
  #sidecar
  #onChange
  #sending = Promise.resolve()
  calls = []

  constructor(sidecar, onChange) {
    this.#sidecar = sidecar
    this.#onChange = onChange
  }

  /** Settles, never rejecting, once each call has been tried. */
  flush() {
    this.#sending = this.#sending.then(() => this.#send()).catch(warn)
    return this.#sending
  }

  /** Gives the calls that Python refused, say for a full disk, another chance. */
  retry() {
    for (const call of this.calls) call.refused = false
    return this.flush()
  }

  async #send() {
    for (const call of this.calls.filter(({ refused }) => !refused)) {
      try {
        await this.#sidecar.call(call.method, call.params, STUCK_MS)
        this.calls.splice(this.calls.indexOf(call), 1)
        this.#onChange()
      } catch (error) {
        if (error.code === 'DOWN') return
        call.refused = true
        warn(error)
      }
    }
  }
}
