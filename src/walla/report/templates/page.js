const AT_A_TIME = 15;

for (const browser of document.querySelectorAll(".browser")) {
  const cards = [...browser.querySelectorAll(":scope > .card")];
  const [search, count, more] = ["input", "output", "button"].map((s) => browser.querySelector(s));
  const filters = [...browser.querySelectorAll("select")];

  const fits = (card) => {
    const tags = JSON.parse(card.dataset.tags ?? "{}");
    const tagged = filters.every(({ name, value }) => !value || tags[name]?.includes(value));
    return tagged && card.textContent.toLowerCase().includes(search.value.toLowerCase());
  };
  const show = (limit) => {
    const fitting = cards.filter(fits);
    const shown = new Set(fitting.slice(0, limit));
    for (const card of cards) card.hidden = !shown.has(card);
    count.textContent = `${fitting.length} of ${cards.length}`;
    more.hidden = fitting.length <= limit;
    more.onclick = () => show(limit + 2 * AT_A_TIME);
  };
  browser.addEventListener("input", () => show(AT_A_TIME));
  show(AT_A_TIME);
}
