// Shows HTML that the server made and escaped, and turns its links and buttons into Streamlit's events.
export default function ({ data, parentElement, setTriggerValue }) {
  const root = parentElement.querySelector(".view");
  if (root.shown !== data.html) {
    const focused = parentElement.activeElement?.id;
    root.innerHTML = root.shown = data.html;
    if (focused) parentElement.getElementById(focused)?.focus(); // keyboard users keep their place
  }
  for (const [name, value] of Object.entries(data.cookies)) {
    document.cookie = `${name}=${encodeURIComponent(value)}; path=/; max-age=31536000; samesite=lax`;
  }

  root.onclick = (event) => {
    const target = event.target.closest("a, button");
    if (!target) return;
    const href = target.getAttribute("href") ?? "";
    if (target.dataset.picture) {
      savePicture(target.dataset);
    } else if (target.dataset.action) {
      setTriggerValue("action", { ...target.dataset });
    } else if (/^\/(?!api\/)/.test(href) && !(event.ctrlKey || event.metaKey || event.shiftKey)) {
      // Streamlit follows the browser's history, so this opens a page without reloading, and Back works.
      event.preventDefault();
      history.pushState(null, "", href);
      dispatchEvent(new PopStateEvent("popstate"));
      document.querySelector("[data-testid=stMain]")?.scrollTo(0, 0);
    }
  };
  root.onchange = ({ target }) => setTriggerValue("action", { ...target.dataset, value: target.value });
}

// The search box is a text area, in which Enter would otherwise start a new line.
window.searchOnEnter ??= (event) => {
  if (event.key !== "Enter" || event.shiftKey || event.ctrlKey || !event.target.matches(".st-key-query textarea")) return;
  event.preventDefault();
  event.target.dispatchEvent(new KeyboardEvent("keydown", { key: "Enter", ctrlKey: true, bubbles: true }));
};
document.addEventListener("keydown", window.searchOnEnter);

// A slide is white and wide whatever the page is, and the picture has to explain itself there.
function savePicture({ picture, title, caption }) {
  const chart = document.querySelector(`.st-key-${picture} .js-plotly-plot`);
  const { template, width, height, ...layout } = structuredClone(chart.layout);
  const grid = { automargin: true, gridcolor: "#e3e8ec" };
  const slide = {
    ...layout,
    template: { layout: { xaxis: grid, yaxis: grid } },
    font: { family: "Arial, sans-serif", size: 20, color: "#1d2933" },
    title: { text: title, subtitle: { text: caption, font: { size: 16 } }, x: 0.03, y: 0.95, font: { size: 28 } },
    margin: { l: 90, r: 50, t: 175, b: 70 },
    paper_bgcolor: "white",
    plot_bgcolor: "white",
  };
  const options = { format: "png", width: 1280, height: 720, scale: 1.5, filename: "newsmesh-chart" };
  window.Plotly.downloadImage({ data: chart.data, layout: slide, config: { topojsonURL: chart._context.topojsonURL } }, options);
}

const requestIdle = window.requestIdleCallback ?? setTimeout;
