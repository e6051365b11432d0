const profiles = JSON.parse(document.getElementById("data").textContent);
const articles = document.querySelectorAll("article");
const started = new Set();

/** A chart needs its width, so each profile is drawn when it is first shown. */
function showProfile(index) {
  articles.forEach((article, other) => (article.hidden = other !== index));
  if (started.has(index)) return;
  started.add(index);
  const profile = profiles[index];
  const card = (name) => articles[index].querySelector(`.${name}`);
  const timeline = card("timeline") && new Timeline(card("timeline"), profile);
  if (card("latency")) showLatency(card("latency"), profile, (run) => timeline?.showNearest(run));
  if (card("lists")) new Lists(card("lists"), profile, (matches) => timeline.highlight(matches));
}

const picker = document.getElementById("profile");
picker?.addEventListener("change", () => showProfile(picker.selectedIndex));
showProfile(picker?.selectedIndex ?? 0);
