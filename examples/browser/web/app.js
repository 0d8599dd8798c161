const results = document.querySelector("#results");

/** Results are only ever assigned to `textContent`, so none can become markup. */
function showCard(title, rows, failed) {
  const card = document.querySelector("#card").content.firstElementChild.cloneNode(true);
  card.classList.toggle("failed", failed);
  card.querySelector("h3").textContent = title;
  for (const [name, value] of rows) {
    const [term, detail] = [document.createElement("dt"), document.createElement("dd")];
    term.textContent = name;
    detail.textContent = value;
    card.querySelector("dl").append(term, detail);
  }
  results.prepend(card);
}

function showAnswer(tool, json) {
  // Numbers are shown as they were written, since a float would round the calculator's digits.
  const asWritten = (_, value, context) => (typeof value === "number" ? (context?.source ?? value) : value);
  const { output, error } = JSON.parse(json, asWritten);
  if (!error) return showCard(tool, Object.entries(output), false);
  const issues = error.issues.map(({ path, message }) => [path.slice(1), message]);
  showCard(tool, [["error", error.message], ...issues], true);
}

try {
  const { default: load, registry } = await import("./pkg/browser_example.js");
  await load();
  const tools = registry();
  document.addEventListener("submit", async (event) => {
    event.preventDefault();
    // A form's values are all text. The runtime reads "0.1" as a number where the schema wants one.
    const json = JSON.stringify(Object.fromEntries(new FormData(event.target)));
    const { tool } = event.target.dataset;
    showAnswer(tool, await tools.call(tool, json));
  });
  document.querySelector("#tools").disabled = false;
} catch (error) {
  showCard("The tools did not load", [["error", error.message], ["fix", "run examples/browser/build-page.sh"]], true);
}
