// Draws the data that page.c writes. Text from the profile goes only into textContent and onto the
// canvas. Counts become shares of their profile's total, so that two profiles compare.
"use strict";

const ROW_HEIGHT = 18, MOST_ROWS = 200, MOST_FUNCTIONS = 200, MOST_LINES = 3000, MOST_CALLERS = 12;

const byId = id => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const comparing = data.profiles.length === 2;
const lowerNames = data.names.map(name => name.toLowerCase());
const nodeCount = data.nodes.length / 4;
const parentOf = node => data.nodes[4 * node];
const nameOf = node => data.nodes[4 * node + 1];
const titleOf = node => node ? data.names[nameOf(node)] : "all";
const percent = share => (100 * share).toFixed(2) + "%";
const signed = share => (share < 0 ? "" : "+") + percent(share);

// Parents come before their children, so one pass from the end sums the tree.
function sumSide(side)
{
    const within = new Float64Array(nodeCount), byName = new Float64Array(data.names.length);
    for (let node = nodeCount - 1; node > 0; node--) {
        const own = data.nodes[4 * node + 2 + side];
        within[node] += own;
        within[parentOf(node)] += within[node];
        byName[nameOf(node)] += own;
    }
    const total = within[0] || 1;
    return {total, within : within.map(n => n / total), byName : byName.map(n => n / total)};
}

const sides = data.profiles.map((_, side) => sumSide(side));
const base = sides[0], test = sides.at(-1);
// The mean, so that frames that have vanished show as well as new ones.
const widthOf = node => (base.within[node] + test.within[node]) / 2;

const children = Array.from({length : nodeCount}, () => []);
for (let node = 1; node < nodeCount; node++)
    if (widthOf(node) > 0)
        children[parentOf(node)].push(node);
for (const list of children)
    list.sort((a, b) => widthOf(b) - widthOf(a));

// For each function, the stretch of the excerpt that holds its lines.
const stretches = new Map();
for (const file of data.files)
    file.lines.forEach(([, , name ], position) => {
        if (name !== undefined && !stretches.has(name))
            stretches.set(name, {file, first : position});
        if (stretches.get(name)?.file === file)
            stretches.get(name).last = position;
    });

const state = {
    zoomed : 0,
    matches : null,
    rows : []
};

function element(tag, text, onClick)
{
    const made = document.createElement(tag);
    made.textContent = text;
    if (onClick)
        made.addEventListener("click", onClick);
    return made;
}

function tableRow(tag, cells)
{
    const row = document.createElement("tr");
    for (const cell of cells)
        row.appendChild(document.createElement(tag)).append(cell);
    return row;
}

// Rows of the frames that are wide enough to see.
function layOut(pixels)
{
    const scale = pixels / (widthOf(state.zoomed) || 1);
    const rows = [];
    for (let row = [ {node : state.zoomed, x : 0, width : pixels} ];
         row.length && rows.length < MOST_ROWS;) {
        rows.push(row);
        row = row.flatMap(({node, x}) => {
            const frames = [];
            for (const child of children[node]) {
                const width = widthOf(child) * scale;
                if (width < 0.5)
                    break;
                frames.push({node : child, x, width});
                x += width;
            }
            return frames;
        });
    }
    return rows;
}

function colourOf(node)
{
    if (node && state.matches?.[nameOf(node)])
        return "#d98cf0";
    if (!comparing)
        return `hsl(${12 + (nameOf(node) + 1) * 37 % 40} 88% 66%)`;
    const change = (test.within[node] - base.within[node]) / (2 * widthOf(node) || 1);
    return `hsl(${change > 0 ? 8 : 212} ${Math.min(95, 250 * Math.abs(change))}% 76%)`;
}

// The end of a qualified name says more than its namespaces.
function fit(title, letters)
{
    const ownName = title.lastIndexOf("::") + 2;
    const start = ownName > 1 ? Math.min(Math.max(title.length - letters, 0), ownName) : 0;
    return title.slice(start, start + letters);
}

function draw()
{
    const canvas = byId("flame"), pixels = canvas.clientWidth, ratio = devicePixelRatio;
    state.rows = layOut(pixels);
    canvas.style.height = state.rows.length * ROW_HEIGHT + "px";
    canvas.width = pixels * ratio;
    canvas.height = state.rows.length * ROW_HEIGHT * ratio;
    const pen = canvas.getContext("2d");
    pen.scale(ratio, ratio);
    pen.font = "12px monospace";
    const letterWidth = pen.measureText("m").width;
    state.rows.forEach((row, depth) => {
        for (const {node, x, width} of row) {
            pen.fillStyle = colourOf(node);
            pen.fillRect(x, depth * ROW_HEIGHT, Math.max(width - 0.5, 0.5), ROW_HEIGHT - 1);
            const letters = Math.floor((width - 5) / letterWidth);
            pen.fillStyle = "black";
            if (letters >= 3)
                pen.fillText(fit(titleOf(node), letters), x + 3, depth * ROW_HEIGHT + 13);
        }
    });
}

function frameAt(event)
{
    const box = byId("flame").getBoundingClientRect(), x = event.clientX - box.left;
    const row = state.rows[Math.floor((event.clientY - box.top) / ROW_HEIGHT)];
    return row?.find(frame => x >= frame.x && x < frame.x + frame.width)?.node;
}

function describe(node)
{
    const shares = sides.map(side => percent(side.within[node])).join(" to ");
    byId("detail").textContent = `${shares}  ${titleOf(node)}`;
}

function zoom(node)
{
    const trail = [];
    for (let at = node; at && trail.length < MOST_CALLERS; at = parentOf(at))
        trail.unshift(at);
    byId("trail").replaceChildren(
        ...[0, ...trail].map(at => element("button", titleOf(at), () => zoom(at))));
    state.zoomed = node;
    draw();
    describe(node);
    if (node)
        showSource(nameOf(node));
}

function lineColour(counts, hottest)
{
    const shares = sides.map((side, n) => counts[n] / side.total);
    const heat = comparing ? shares[1] - shares[0] : shares[0];
    return `hsl(${heat > 0 ? 14 : 212} 90% 55% / ${0.55 * Math.sqrt(Math.abs(heat) / hottest)})`;
}

function sourceRow([ number, text, name, ...counts ], previous, hottest)
{
    const row = tableRow("td", [...sides.map((_, n) => counts[n] ?? ""), number, text ]);
    if (name !== undefined)
        row.style.background = lineColour(counts, hottest);
    if (previous && previous[0] + 1 < number)
        row.className = "after-gap";
    return row;
}

function showSource(name)
{
    const stretch = stretches.get(name);
    byId("source").replaceChildren();
    if (!stretch) {
        byId("source-heading").textContent =
            `No source for ${data.names[name]}; explain -b BINARY may find it`;
        return;
    }
    const {file, first, last} = stretch, margin = 3;
    const lines =
        file.lines.slice(Math.max(first - margin, 0), last + margin + 1).slice(0, MOST_LINES);
    const shareOf = line => Math.max(...sides.map((side, n) => (line[3 + n] ?? 0) / side.total));
    const hottest = Math.max(...lines.map(shareOf)) || 1;
    const rows = lines.map((line, n) => sourceRow(line, lines[n - 1], hottest));
    byId("source-heading").textContent = file.path + (file.problem && ` (${file.problem})`);
    byId("source").append(
        tableRow("th", [...comparing ? [ "base", "test" ] : [ "count" ], "line", "" ]), ...rows);
    const hottestRow = rows[lines.findIndex(line => shareOf(line) === hottest)];
    byId("source").parentNode.scrollTop = (hottestRow?.offsetTop ?? 0) - 160;
}

const changeOf = name => test.byName[name] - base.byName[name];
const rankOf = name => comparing ? Math.abs(changeOf(name)) : base.byName[name];
const ranked = [...data.names.keys() ]
                   .filter(name => base.byName[name] || test.byName[name])
                   .sort((a, b) => rankOf(b) - rankOf(a));

function listFunctions()
{
    const names = ranked.filter(name => !state.matches || state.matches[name]);
    const rows =
        names.slice(0, MOST_FUNCTIONS).map(name => tableRow("td", [
                                               ...sides.map(side => percent(side.byName[name])),
                                               ...comparing ? [ signed(changeOf(name)) ] : [],
                                               element("button", data.names[name],
                                                       () => showSource(name))
                                           ]));
    byId("functions-heading").textContent = `Functions (${rows.length} of ${names.length})`;
    byId("functions")
        .replaceChildren(
            tableRow("th", [...comparing ? [ "base", "test", "change" ] : [ "own" ], "function" ]),
            ...rows);
}

// A match inside a match counts once.
function matchedShare()
{
    const covered = new Uint8Array(nodeCount);
    let share = 0;
    for (let node = 1; node < nodeCount; node++) {
        covered[node] = covered[parentOf(node)] || state.matches[nameOf(node)];
        if (covered[node] && !covered[parentOf(node)])
            share += test.within[node];
    }
    return share;
}

function search()
{
    const wanted = byId("search").value.toLowerCase();
    state.matches = wanted ? lowerNames.map(name => name.includes(wanted)) : null;
    byId("matched").textContent =
        wanted ? `${percent(matchedShare())} lies in matching frames` : "";
    listFunctions();
    draw();
}

function introduce()
{
    const verdicts =
        data.profiles.map(({name, verdict}) => (comparing ? name + ": " : "") + verdict);
    if (comparing)
        verdicts.push("Red frames gained share and blue ones lost it. Widths are the mean share.");
    document.title = byId("heading").textContent = data.profiles.map(({name}) => name).join(" to ");
    byId("verdict").textContent = verdicts.join("");
}

const atFrame = action => event => frameAt(event) !== undefined && action(frameAt(event));
byId("flame").addEventListener("mousemove", atFrame(describe));
byId("flame").addEventListener("click", atFrame(zoom));
byId("reset").addEventListener("click", () => zoom(0));
byId("search").addEventListener("input", search);
addEventListener("keydown", event => event.key === "Escape" && zoom(0));
addEventListener("resize", draw);

introduce();
listFunctions();
zoom(0);
if (ranked.length)
    showSource(ranked[0]);
