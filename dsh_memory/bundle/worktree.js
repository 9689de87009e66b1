// The git working tree that a folder is in, read from git's files: no subprocess may run on a turn's path.
import { existsSync, readFileSync, statSync } from 'node:fs'
import { dirname, join, resolve } from 'node:path'

function read(path) {
  try {
    return readFileSync(path, 'utf8').trim()
  } catch {
    return '' // missing, or a folder
  }
}

/** `{ root, git, repository }`, or undefined outside git. A linked worktree has a `git` folder of its own. */
export function treeOf(folder) {
  const marker = join(folder, '.git')
  if (!existsSync(marker)) return dirname(folder) === folder ? undefined : treeOf(dirname(folder))
  const git = resolve(folder, /^gitdir: (.+)/.exec(read(marker))?.[1] ?? marker)
  return { root: folder, git, repository: resolve(git, read(join(git, 'commondir'))) }
}

/** The branch at `time`. Empty on a detached HEAD, and where git's log of checkouts does not reach back so far. */
export function branchAt({ git }, time) {
  const current = /^ref: refs\/heads\/([^.].*)/.exec(read(join(git, 'HEAD')))?.[1] ?? ''
  if (!current || statSync(join(git, 'HEAD')).mtimeMs <= time + 1) return current
  const log = [...read(join(git, 'logs', 'HEAD')).matchAll(/> (\d+) [+-]\d{4}(?:\tcheckout: moving from (\S+))?/g)]
  if (!log.length || log[0][1] * 1000 > time) return ''
  const then = log.find(([, seconds, from]) => from && seconds * 1000 > time)?.[2] ?? current
  return /^[0-9a-f]{40,}$/.test(then) ? '' : then
}
