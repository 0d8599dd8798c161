// The runtime writes for a model. This says the same things to a person.

const SIGNS = { add: "+", subtract: "−", multiply: "×", divide: "÷" };

/** For each tool: what was asked, what came of it, and how to write a number that it can read. */
export const wording = {
  calculator: {
    question: ({ a, operation, b }) => `${a.trim() || "?"} ${SIGNS[operation]} ${b.trim() || "?"}`,
    answer: ({ result, exact }) => (exact ? `=\u00a0${result} (exact)` : `≈\u00a0${result} (rounded)`),
    numberAdvice: "write a number like 0.5 or -1250.75, with a point for decimals and no commas or spaces",
  },
  show_notification: {
    question: ({ title }) => `Notification “${title}”`,
    answer: () => "Sent to your notifications.",
  },
  get_user: {
    question: ({ id }) => `User ${id.trim() || "?"}`,
    answer: ({ name, email }) => `${name}\n${email}`,
    numberAdvice: "write a whole number, like 2",
  },
};

const sentence = (text) => `${text.charAt(0).toUpperCase()}${text.slice(1)}.`;

/** An issue with one field, under the label that the person sees. */
export function describeIssue(tool, label, message) {
  const isNotANumber = /^expected (a number|an integer), got/.test(message);
  return sentence(`${label}: ${isNotANumber ? wording[tool].numberAdvice : message}`);
}

/** An error that is no field's fault. */
export function describeError({ kind, message }) {
  if (kind === "timeout") return "No answer came in time. Try again.";
  if (kind === "rate_limited") return "That is too many in one minute. Wait a little, then try again.";
  return sentence(message);
}
