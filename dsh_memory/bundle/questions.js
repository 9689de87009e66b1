// A question that the model asks with a tool, and the user's answer, as the words of a conversation.
export const ASK = 'ask_user_question'

export function parsed(json) {
  try {
    return Object(JSON.parse(json))
  } catch {
    return {}
  }
}

const listed = (value) => (Array.isArray(value) ? value.map(Object) : [])
const numbered = (lines) => lines.flatMap((line, at) => (line ? [lines.length > 1 ? `${at + 1}. ${line}` : line] : []))

export function questionText({ questions }) {
  const lines = listed(questions).map(({ question, options }) => {
    const labels = listed(options).map(({ label }) => label)
    return labels.length ? `${question} (${labels.join(' / ')})` : question
  })
  return numbered(lines).join('\n')
}

/** Numbered as the questions are. Empty if the user has not answered. */
export function answerText({ answers, questions = answers }) {
  const lines = listed(questions).map(({ id }) => {
    const { selected = [], custom } = listed(answers).find((answer) => answer.id === id) ?? {}
    return [selected, custom].flat().filter(Boolean).join(', ')
  })
  return numbered(lines).join('\n')
}
