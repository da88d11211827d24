// What the reader has chosen to see. The page's address holds it, for Back, reload and links.

const firstView = {
    zoomed: ROOT,
    selected: undefined,  // A function; at first the top one of the list.
    tab: "source",
    search: "",
    sort: firstSort,
    reversed: false,
};

let view = firstView;

// Addresses name functions and frames by hashes of their names, so that a link also fits the page
// of a later profile.
function hashPaths() {
    const hashes = new Uint32Array(nodeCount);
    for (let node = ROOT + 1; node < nodeCount; node++) {
        const mixed = Math.imul(hashes[parentOf(node)] + 1, 0x9e3779b1);
        hashes[node] = mixed ^ mixed >>> 15 ^ data.functions[functionOf(node)].hash;
    }
    return hashes;
}

const pathHashes = hashPaths();
const found = position => position < 0 ? undefined : position;
const oneOf = choices => text => choices.find(choice => choice === text);

// For each part of the view: its spelling in the address, and how to read that. What cannot be
// read is undefined, and is left as in the first view.
const addressParts = {
    zoomed: {
        write: node => pathHashes[node].toString(36),
        read: text => depthFirst.order.find(node => pathHashes[node] === parseInt(text, 36)),
    },
    selected: {
        write: number => data.functions[number].hash.toString(36),
        read: text => found(data.functions.findIndex(({hash}) => hash === parseInt(text, 36))),
    },
    tab: {write: String, read: oneOf(["source", "neighbours"])},
    search: {write: String, read: text => text.trim()},
    sort: {write: String, read: oneOf(listColumns.map(column => column.id))},
    reversed: {write: String, read: text => text === "true"},
};

function addressOf(wanted) {
    const parts = Object.entries(addressParts).filter(([part]) => wanted[part] !== firstView[part]);
    return "#" + new URLSearchParams(parts.map(([part, {write}]) => [part, write(wanted[part])]));
}

function viewInAddress() {
    const given = new URLSearchParams(location.hash.slice(1)), wanted = {...firstView};
    for (const [part, {read}] of Object.entries(addressParts))
        if (given.has(part)) wanted[part] = read(given.get(part)) ?? firstView[part];
    return wanted;
}

function showSelected() {
    const {title, fullName} = data.functions[view.selected];
    byId("function-heading").title = title;
    byId("function-heading").replaceChildren(...nameParts(title));
    byId("full-name").hidden = !fullName;
    byId("full-name").lastChild.textContent = fullName ?? "";
    for (const tab of ["source", "neighbours"]) {
        byId(tab).hidden = tab !== view.tab;
        byId(`${tab}-tab`).setAttribute("aria-pressed", tab === view.tab);
    }
    if (view.tab === "source")
        showSource();
    else
        showCallersAndCallees();
    markSelectedRow();
}

// Redraws what differs from `before`.
function show(wanted, before = view) {
    const changed = (...parts) => parts.some(part => wanted[part] !== before[part]);
    view = wanted;
    if (changed("search")) findMatches();
    if (changed("search", "sort", "reversed")) showFunctions();
    if (changed("selected", "tab")) showSelected();
    if (changed("zoomed"))
        showZoomed();
    else
        drawGraph();
}

function go(changes, {replace = false} = {}) {
    const wanted = {...view, ...changes}, address = addressOf(wanted);
    if (address === addressOf(view)) return;
    show(wanted);
    history[replace ? "replaceState" : "pushState"](null, "", address);
}

// Scrolls no further than it takes to bring the start of the function's pane into the window.
function revealSelected() {
    const {top, height} = byId("function-pane").getBoundingClientRect();
    const hidden = top + Math.min(height, 0.45 * innerHeight) - innerHeight;
    scrollBy(0, top < 0 ? top : Math.max(hidden, 0));
}

function select(number) {
    const fromPane = byId("function-pane").contains(document.activeElement);
    go({selected: number});
    revealSelected();
    // The button that had the focus is gone.
    if (fromPane) byId("neighbours-tab").focus({preventScroll: true});
}

function zoom(node) {
    go({zoomed: node, selected: node === ROOT ? view.selected : functionOf(node)});
    if (node !== ROOT) revealSelected();
}

function onPageKey(event) {
    if (event.target === byId("search") && byId("search").value) return;
    if (event.key === "Escape") zoom(ROOT);
    if (event.key === "/" && event.target !== byId("search")) {
        event.preventDefault();
        byId("search").focus();
    }
}

function introduce() {
    const verdicts = data.profiles.map(
        ({name, verdict}, n) => (comparing ? `${name} (${sideNames[n]}): ` : "") + verdict);
    if (comparing)
        verdicts.push("Red frames gained share and blue ones lost it. Widths are the mean share.");
    document.title = byId("heading").textContent = data.profiles.map(({name}) => name).join(" to ");
    byId("verdict").textContent = verdicts.join("");
}

function start() {
    introduce();
    firstView.selected = sortedFunctions()[0];
    show(viewInAddress(), {});
    startGraph();
    startSearch();
    byId("reset").addEventListener("click", () => zoom(ROOT));
    for (const tab of ["source", "neighbours"])
        byId(`${tab}-tab`).addEventListener("click", () => go({tab}));
    addEventListener("keydown", onPageKey);
    addEventListener("popstate", () => show(viewInAddress()));
}

start();
