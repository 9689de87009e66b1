// Keeps the keyboard near what it was on, when that leaves the page.
import { React } from './react.js'

const FRESH_MS = 3000

/** After a change, focus goes to its Undo. Else it goes back to where it was in `body`, or to the next row. */
export function useKeptFocus(session, body) {
  const focused = React.useRef()
  const places = React.useRef([])
  React.useEffect(() => {
    const panel = body.current.closest('.dm-panel')
    const observer = new MutationObserver(() => {
      if (focused.current?.isConnected !== false || document.activeElement !== document.body) return
      const isFresh = Date.now() - session.state.toasts.at(-1)?.time < FRESH_MS && !focused.current.closest('.dm-toast')
      const undo = isFresh && panel.querySelector('.dm-toast:last-child .dm-button')
      const opened = panel.querySelector('.dm-opened')
      const near = places.current.find((element) => element?.isConnected)
      const target = undo || opened || near || body.current
      target?.focus({ preventScroll: true })
    })
    observer.observe(panel, { childList: true, subtree: true })
    return () => observer.disconnect()
  }, [session, body])

  const onFocus = ({ target }) => {
    focused.current = target
    if (!body.current.contains(target)) return
    const row = target.closest('.dm-rows > li')
    const beside = [row?.nextElementSibling, row?.previousElementSibling]
    places.current = [target, ...beside.map((other) => other?.querySelector('button, input'))]
  }
  const onBlur = () => {
    focused.current = null
  }
  return { onFocus, onBlur }
}
