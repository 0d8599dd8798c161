import { describeError, describeIssue, wording } from "./wording.js";

let newestCard;

/** `JSON.parse`, but each number stays the text that it was written as, since a float would round it. */
function parseKeepingDigits(json) {
  return JSON.parse(json.replace(/("(?:[^"\\]|\\.)*")|-?\d[\d.eE+-]*/g, (token, string) => string ?? `"${token}"`));
}

/** Puts a new card under the form. An earlier call keeps its own, off the page, so it cannot answer this question. */
function showQuestion(form, question) {
  newestCard = document.querySelector("#card").content.firstElementChild.cloneNode(true);
  newestCard.querySelector("h3").textContent = question;
  for (const field of form.elements) field.removeAttribute("aria-invalid");
  form.querySelector(".result").replaceChildren(newestCard);
  newestCard.scrollIntoView({ block: "nearest" });
  return newestCard;
}

/** Results are only ever assigned to `textContent`, so none can become markup. */
function showAnswer(form, card, { output, error }) {
  if (!card.isConnected) return;
  card.querySelector("p").textContent = error ? explain(form, error) : wording[form.dataset.tool].answer(output);
  card.classList.toggle("failed", Boolean(error));
  card.removeAttribute("aria-busy");
  if (card === newestCard) card.scrollIntoView({ block: "nearest" });
}

/** Says what went wrong, and marks the fields at fault. */
function explain(form, error) {
  if (!error.issues?.length) return describeError(error);
  const lines = error.issues.map(({ path, message }) => {
    const field = form.elements.namedItem(path.slice(1));
    if (!field) return describeError({ message });
    field.setAttribute("aria-invalid", "true");
    return describeIssue(form.dataset.tool, field.labels[0].querySelector("span").textContent, message);
  });
  return lines.join("\n");
}

try {
  const { default: load, registry } = await import("./pkg/browser_example.js");
  await load();
  const tools = registry();
  document.addEventListener("submit", async (event) => {
    event.preventDefault();
    const form = event.target;
    // A form's values are all text. The runtime reads "0.1" as a number where the schema wants one.
    const values = Object.fromEntries(new FormData(form));
    const card = showQuestion(form, wording[form.dataset.tool].question(values));
    const answer = await tools.call(form.dataset.tool, JSON.stringify(values));
    showAnswer(form, card, parseKeepingDigits(answer));
  });
  document.querySelector("#tools").disabled = false;
} catch (error) {
  console.error(error);
  document.querySelector("#load-failure").hidden = false;
}
