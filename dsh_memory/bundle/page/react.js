// The host's own React, which client.js hands over before any other module loads.
export let React

export function provide(react) {
  React = react
}

/** createElement, where 'div.row.wide' is a div with the classes dm-row and dm-wide. */
export function h(type, props, ...children) {
  if (typeof type !== 'string' || !type.includes('.')) return React.createElement(type, props, ...children)
  const [tag, ...names] = type.split('.')
  return React.createElement(tag, { className: names.map((name) => `dm-${name}`).join(' '), ...props }, ...children)
}

export const fragment = (...children) => h(React.Fragment, null, ...children)
