// The strings of locale/, and dates and numbers, in the language that the host shows.
import { React } from './react.js'

const NAMESPACE = 'dsh-memory'
let locale

export async function loadWords(ctx) {
  locale = ctx.locale
  const load = async (name) => {
    const { meta, ...words } = await (await fetch(new URL(`../locale/${name}.json`, import.meta.url))).json()
    ctx.effect(() => locale.register(NAMESPACE, name, { ...words, title: meta.title, about: meta.description }))
  }
  await Promise.all(['en', 'zh'].map(load))
}

/** As `say` in i18n.py: `{count:turn|turns}` gives "1 turn" or "2 turns". */
export const t = (key, values = {}) =>
  locale
    .bind(NAMESPACE)(key)
    .replace(/\{(\w+)(?::([^|}]*)\|([^}]*))?\}/g, (_, name, one, many) =>
      many === undefined ? values[name] : `${values[name]} ${String(values[name]) === '1' ? one : many}`,
    )

/** The host answers with the key itself where it has no string. */
export const tOr = (key, fallback, values) => (t(key) === key ? fallback : t(key, values))

export const language = () => (locale.getSnapshot().active.startsWith('zh') ? 'zh' : 'en')

const subscribe = (listener) => locale.subscribe(listener)
export const useLanguage = () => React.useSyncExternalStore(subscribe, language)

const formats = new Map()

function format(date, options) {
  const key = JSON.stringify([language(), options])
  if (!formats.has(key)) formats.set(key, new Intl.DateTimeFormat(language(), options))
  return formats.get(key).format(date)
}

/** A day has no zone, so it is both read and written as UTC. */
export const dayText = (day, options = { dateStyle: 'medium' }) =>
  format(new Date(`${day}T00:00Z`), { ...options, timeZone: 'UTC' })

let wallClock

/** Times are shown in memory's zone as it is now, whatever it was when they were written. */
export function setZone(timeZone) {
  try {
    // Swedish writes 2026-03-04 09:30.
    if (wallClock?.resolvedOptions().timeZone !== timeZone)
      wallClock = new Intl.DateTimeFormat('sv', { timeZone, dateStyle: 'short', timeStyle: 'short' })
  } catch {
    wallClock = undefined // the browser does not know that zone, so each time keeps its own offset
  }
}

const local = (time) => wallClock?.format(new Date(time)) ?? time
export const dateText = (time) => dayText(local(time).slice(0, 10))
export const clockText = (time) => local(time).slice(11, 16)
export const timeText = (time) => `${dateText(time)} ${clockText(time)}`

export function short(text, longest = 48) {
  const characters = Array.from(text)
  return characters.length > longest ? `${characters.slice(0, longest - 1).join('')}…` : text
}

/** 1 is Monday. */
export const weekdayText = (number, weekday) => dayText(`2024-01-0${number}`, { weekday })

export const numberText = (number) => number.toLocaleString(language())

export const speakerText = (speaker) => tOr(`panel.speaker.${speaker}`, speaker)
