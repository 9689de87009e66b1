// A marker says which part of a conversation Python has not acknowledged, so that a later host can replay it.
import { createHash, randomUUID } from 'node:crypto'
import { existsSync, readdirSync, rmSync } from 'node:fs'
import { join } from 'node:path'
import { readJson, writeJson } from './files.js'

const DAY_MS = 86_400_000

function isRunning(pid) {
  try {
    return process.kill(pid, 0)
  } catch (error) {
    return error.code === 'EPERM'
  }
}

export class Markers {
  #folder
  // A reloaded plugin, and a host in a restarted container, have the pid of their predecessor.
  #owner = randomUUID()

  constructor(place) {
    this.#folder = join(place.state, 'open')
  }

  #path(session) {
    return join(
      this.#folder,
      `${createHash('sha256').update(`${this.#owner}${session}`).digest('hex').slice(0, 24)}.json`,
    )
  }

  /** From seq `from` to seq `to`, and on to the end of the turn that is open there. */
  set(session, from, to) {
    writeJson(this.#path(session), { session, from, to, pid: process.pid, owner: this.#owner, time: Date.now() })
  }

  clear(session) {
    rmSync(this.#path(session), { force: true })
  }

  /** Those whose writer has gone, oldest first. After a day, a running pid is taken to be somebody else's. */
  abandoned() {
    const names = existsSync(this.#folder) ? readdirSync(this.#folder) : []
    return names
      .filter((name) => name.endsWith('.json'))
      .map((name) => join(this.#folder, name))
      .map((path) => ({ ...readJson(path), path, remove: () => rmSync(path, { force: true }) }))
      .map((marker) => ({ ...marker, days: (Date.now() - (marker.time ?? 0)) / DAY_MS }))
      .filter(({ owner, pid, days }) => owner !== this.#owner && (pid === process.pid || days > 1 || !isRunning(pid)))
      .sort((a, b) => b.days - a.days)
  }
}
