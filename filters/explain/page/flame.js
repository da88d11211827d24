// The flame graph, with callers above their callees. The canvas holds only the rows in sight, so
// stacks may be of any depth.

const ROW_HEIGHT = 18, NARROWEST_DRAWN = 0.5;

const graph = {
    rows: [],      // Of {node, x, width}, from the root down.
    cursor: ROOT,  // The node that the keyboard acts on.
};

function framesBelow({node, x}, scale) {
    const frames = [];
    for (const child of children[node]) {
        const width = widthOf(child) * scale;
        if (width < NARROWEST_DRAWN) break;
        frames.push({node: child, x, width});
        x += width;
    }
    return frames;
}

// The zoomed frame and all of its callers take the whole width.
function layOutGraph() {
    const width = byId("flame").clientWidth, scale = width / (widthOf(view.zoomed) || 1);
    graph.rows = pathTo(view.zoomed).map(node => [{node, x: 0, width}]);
    while (graph.rows.at(-1).length)
        graph.rows.push(graph.rows.at(-1).flatMap(frame => framesBelow(frame, scale)));
    graph.rows.pop();
    byId("all-rows").style.height = graph.rows.length * ROW_HEIGHT + "px";
}

const depthOf = node => pathTo(node).length - 1;
const frameOf = node => graph.rows[depthOf(node)]?.find(frame => frame.node === node);

function frameColour(node) {
    if (isMatch(node)) return "#d98cf0";
    if (!comparing) return `hsl(${12 + (functionOf(node) + 1) * 37 % 40} 88% 66%)`;
    const change = (test.within[node] - base.within[node]) / (2 * widthOf(node) || 1);
    return `hsl(${change > 0 ? 8 : 212} ${Math.min(95, 250 * Math.abs(change))}% 76%)`;
}

function shorten(title, letters) {
    if (title.length <= letters) return title;
    const [scope, ownName] = splitName(title);
    const fitsOwnName = scope && ownName.length < letters;
    return fitsOwnName ? "…" + title.slice(1 - letters) : ownName.slice(0, letters - 1) + "…";
}

function drawFrame(pen, {node, x, width}, y, isCaller) {
    const letters = Math.floor((width - 5) / pen.letterWidth);
    pen.fillStyle = isCaller && !isMatch(node) ? "#ccc" : frameColour(node);
    pen.fillRect(x, y, Math.max(width - 0.5, 0.5), ROW_HEIGHT - 1);
    pen.fillStyle = "black";
    if (letters >= 3) pen.fillText(shorten(titleOf(node), letters), x + 3, y + 13);
    if (node === graph.cursor) pen.strokeRect(x + 1, y + 1, Math.max(width - 2, 1), ROW_HEIGHT - 3);
}

function blankCanvas(height) {
    const canvas = byId("flame"), pen = canvas.getContext("2d");
    canvas.style.height = height + "px";
    canvas.width = canvas.clientWidth * devicePixelRatio;
    canvas.height = height * devicePixelRatio;
    pen.scale(devicePixelRatio, devicePixelRatio);
    pen.font = "12px monospace";
    pen.lineWidth = 2;
    pen.letterWidth = pen.measureText("m").width;
    return pen;
}

function markRowsOutOfSight(id, count, where) {
    byId(id).hidden = count <= 0;
    byId(id).textContent = `${counted(count, "more row")} ${where}`;
}

function drawGraph() {
    const {scrollTop, clientHeight} = byId("scroller");
    const pen = blankCanvas(clientHeight), callers = depthOf(view.zoomed);
    const first = Math.floor(scrollTop / ROW_HEIGHT);
    const end = Math.min(Math.ceil((scrollTop + clientHeight) / ROW_HEIGHT), graph.rows.length);
    for (let depth = first; depth < end; depth++)
        for (const frame of graph.rows[depth])
            drawFrame(pen, frame, depth * ROW_HEIGHT - scrollTop, depth < callers);
    markRowsOutOfSight("rows-above", first, "above");
    markRowsOutOfSight("rows-below", graph.rows.length - end, "below");
}

const frameShares = node => sharesText(sides.map(side => side.within[node]));

function moveCursor(node) {
    const scroller = byId("scroller"), y = depthOf(node) * ROW_HEIGHT;
    const lowest = y + 2 * ROW_HEIGHT - scroller.clientHeight;
    graph.cursor = node;
    scroller.scrollTop = Math.min(Math.max(scroller.scrollTop, lowest), y - ROW_HEIGHT);
    byId("detail").textContent = `${frameShares(node)}: ${titleOf(node)}`;
    drawGraph();
}

// Leaves the nearest callers in sight, and the rest of the room to the callees.
function showZoomed() {
    const CALLERS_IN_SIGHT = 3;
    layOutGraph();
    byId("scroller").scrollTop = (depthOf(view.zoomed) - CALLERS_IN_SIGHT) * ROW_HEIGHT;
    moveCursor(view.zoomed);
}

function nodeAt({clientX, clientY}) {
    const box = byId("all-rows").getBoundingClientRect(), x = clientX - box.left;
    const row = graph.rows[Math.floor((clientY - box.top) / ROW_HEIGHT)];
    return row?.find(frame => x >= frame.x && x < frame.x + frame.width)?.node;
}

function showTooltip(event) {
    const node = nodeAt(event), tooltip = byId("tooltip");
    tooltip.hidden = node === undefined;
    if (tooltip.hidden) return;
    tooltip.textContent = `${titleOf(node)}\n${frameShares(node)}`;
    const room = document.documentElement.clientWidth - tooltip.offsetWidth;
    const fitsBelow = event.clientY + ROW_HEIGHT + tooltip.offsetHeight < innerHeight;
    tooltip.style.left = Math.max(Math.min(event.clientX + 12, room), 0) + "px";
    tooltip.style.top = event.clientY + (fitsBelow ? ROW_HEIGHT : -tooltip.offsetHeight - 4) + "px";
}

function hideTooltip() {
    byId("tooltip").hidden = true;
}

function stepInRow(step) {
    const row = graph.rows[depthOf(graph.cursor)];
    return row[row.findIndex(frame => frame.node === graph.cursor) + step]?.node;
}

function onGraphKey(event) {
    const moveTo = node => node !== undefined && moveCursor(node);
    const action = {
        ArrowUp: () => moveTo(parentOf(graph.cursor)),
        ArrowDown: () => moveTo(children[graph.cursor].find(frameOf)),
        ArrowLeft: () => moveTo(stepInRow(-1)),
        ArrowRight: () => moveTo(stepInRow(1)),
        Enter: () => zoom(graph.cursor),
        Backspace: () => zoom(parentOf(view.zoomed)),
    }[event.key];
    // With a modifier the key is the browser's, as in Alt+Left for Back.
    if (!action || event.altKey || event.ctrlKey || event.metaKey) return;
    event.preventDefault();
    action();
}

function onGraphClick(event) {
    const node = nodeAt(event);
    hideTooltip();
    if (node !== undefined) zoom(node);
}

// The cursor's frame may have become too narrow to draw.
function onResize() {
    layOutGraph();
    if (frameOf(graph.cursor))
        drawGraph();
    else
        moveCursor(view.zoomed);
}

function startGraph() {
    byId("flame").addEventListener("mousemove", showTooltip);
    byId("flame").addEventListener("mouseleave", hideTooltip);
    byId("flame").addEventListener("click", onFirstClick(onGraphClick));
    byId("scroller").addEventListener("keydown", onGraphKey);
    byId("scroller").addEventListener("scroll", drawGraph);
    // The page's scroll bar changes the canvas's width too, and the window's height its own.
    new ResizeObserver(onResize).observe(byId("scroller"));
}
