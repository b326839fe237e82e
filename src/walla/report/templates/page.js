// The dialogue browser. Its filters live in the address, as in "#Dialogues?outcome=gave_up", so
// that links can set them, and Back and Reload restore them.
const AT_A_TIME = 15;
const PREFIX = "#Dialogues?";
const browser = document.querySelector(".browser");

if (browser) {
  const cards = [...browser.querySelectorAll(":scope > .card")];
  const [search, count, more] = ["input", "output", "button"].map((s) => browser.querySelector(s));
  const menus = [...browser.querySelectorAll("select")];
  const fields = [...menus, search];
  const folded = (text) => text.toLowerCase().replaceAll("_", " ").trim();

  const fits = (card) => {
    const tags = JSON.parse(card.dataset.tags ?? "{}");
    const tagged = menus.every(({ name, value }) => !value || tags[name]?.includes(value));
    return tagged && folded(card.textContent).includes(folded(search.value));
  };

  // Shows the first `limit` cards that fit, and returns them.
  const show = (limit) => {
    const fitting = cards.filter(fits);
    const shown = fitting.slice(0, limit);
    for (const card of cards) card.hidden = !shown.includes(card);
    count.textContent = `${fitting.length} of ${cards.length}`;
    more.hidden = fitting.length <= limit;
    more.onclick = () => show(limit + 2 * AT_A_TIME)[limit].querySelector("summary").focus();
    return shown;
  };

  const saveFilters = () => {
    const chosen = fields.filter((field) => field.value).map(({ name, value }) => [name, value]);
    history.replaceState(null, "", PREFIX + new URLSearchParams(chosen));
    show(AT_A_TIME);
  };

  const loadFilters = () => {
    if (!location.hash.startsWith(PREFIX)) return;
    const chosen = new URLSearchParams(location.hash.slice(PREFIX.length));
    for (const field of fields) field.value = chosen.get(field.name) ?? "";
    const [first] = show(AT_A_TIME);
    if (first) first.open = true;
    first?.querySelector("summary").focus({ preventScroll: true });
    document.getElementById("Dialogues").scrollIntoView();
  };

  browser.addEventListener("input", saveFilters);
  addEventListener("hashchange", loadFilters);
  // A link to the address that the page has already causes no hashchange.
  addEventListener("click", ({ target }) => target.hash === location.hash && loadFilters());
  show(AT_A_TIME);
  loadFilters();
}
