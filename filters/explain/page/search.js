// Searching function names, and going from one matching frame to the next.

const lowerTitles = data.functions.map(({title}) => title.toLowerCase());

const matches = {
    functions: null,  // For each function, whether it matches; null without a search.
    nodes: [],        // The widest first.
    position: -1,     // Of the one last gone to.
    shares: [],
};

const isMatch = node => node !== ROOT && Boolean(matches.functions?.[functionOf(node)]);

function describeMatches() {
    const {functions, nodes, position, shares} = matches;
    const count = (position < 0 ? "" : `${position + 1} of `) + counted(nodes.length, "frame");
    const found = nodes.length ? `${count}, holding ${sharesText(shares)}` : "No frame matches";
    byId("matched").textContent = functions ? found : "";
    byId("previous").disabled = byId("next").disabled = !nodes.length;
}

function findMatches() {
    const wanted = view.search.toLowerCase();
    matches.functions = wanted ? lowerTitles.map(title => title.includes(wanted)) : null;
    matches.nodes = depthFirst.order.filter(isMatch).sort((a, b) => widthOf(b) - widthOf(a));
    matches.shares = sharesBy(node => isMatch(node) ? "any" : undefined).get("any");
    matches.position = -1;
    if (byId("search").value.trim() !== view.search) byId("search").value = view.search;
    describeMatches();
}

// The present zoom if the node is easy to see in it, else the widest in which it is.
function zoomThatShows(node) {
    const LEAST_SHARE = 0.04, path = pathTo(node);
    const shows = caller => widthOf(node) >= LEAST_SHARE * widthOf(caller);
    return path.includes(view.zoomed) && shows(view.zoomed) ? view.zoomed : path.find(shows);
}

function goToMatch(step) {
    const {nodes, position} = matches;
    if (!nodes.length) return;
    matches.position =
        ((position < 0 && step < 0 ? 0 : position) + step + nodes.length) % nodes.length;
    const node = nodes[matches.position];
    // Back returns to where the search began, rather than through each match.
    go({zoomed: zoomThatShows(node), selected: functionOf(node)}, {replace: position >= 0});
    moveCursor(node);
    describeMatches();
}

function startSearch() {
    const box = byId("search");
    box.addEventListener("input", () => {
        const search = box.value.trim();
        go({search}, {replace: Boolean(search && view.search)});
    });
    box.addEventListener(
        "keydown", event => event.key === "Enter" && goToMatch(event.shiftKey ? -1 : 1));
    byId("previous").addEventListener("click", () => goToMatch(-1));
    byId("next").addEventListener("click", () => goToMatch(1));
}
