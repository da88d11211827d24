// The data that page.c writes, and sums over it. Functions and the nodes of the call tree are known
// by their numbers. A side is one profile; counts become shares of their side, so that two compare.
"use strict";

const data = JSON.parse(document.getElementById("data").textContent);
const comparing = data.profiles.length === 2;
const sideNames = comparing ? ["base", "test"] : [""];

const ROOT = 0;
const nodeCount = data.nodes.length / 4;
const parentOf = node => data.nodes[4 * node];
const functionOf = node => data.nodes[4 * node + 1];
const titleOf = node => node === ROOT ? "all" : data.functions[functionOf(node)].title;

// Parents come before their children, so one pass from the end sums the tree.
function sumSide(side) {
    const within = new Float64Array(nodeCount), own = new Float64Array(data.functions.length);
    for (let node = nodeCount - 1; node > ROOT; node--) {
        const count = data.nodes[4 * node + 2 + side];
        within[node] += count;
        within[parentOf(node)] += within[node];
        own[functionOf(node)] += count;
    }
    const total = within[ROOT] || 1;
    return {total, within: within.map(n => n / total), own: own.map(n => n / total)};
}

const sides = data.profiles.map((_, side) => sumSide(side));
const base = sides[0], test = sides.at(-1);

// The mean, so that frames that have vanished show as well as new ones.
const widthOf = node => (base.within[node] + test.within[node]) / 2;

// Each node's children that have counts, the widest first.
function findChildren() {
    const lists = Array.from({length: nodeCount}, () => []);
    for (let node = ROOT + 1; node < nodeCount; node++)
        if (widthOf(node) > 0) lists[parentOf(node)].push(node);
    for (const list of lists) list.sort((a, b) => widthOf(b) - widthOf(a));
    return lists;
}

const children = findChildren();

// The nodes below the root in depth-first order, in which each subtree is one run of `size` nodes.
function walkTree() {
    const order = [], size = new Uint32Array(nodeCount).fill(1);
    for (const pending = [ROOT]; pending.length;) {
        order.push(pending.pop());
        for (const child of children[order.at(-1)].toReversed()) pending.push(child);
    }
    order.shift();
    for (const node of order.toReversed()) size[parentOf(node)] += size[node];
    return {order, size};
}

const depthFirst = walkTree();

// Maps each key that keyOf gives to the share, on each side, that lies within the nodes of that
// key. A node within another of its key counts once, so recursion adds nothing.
function sharesBy(keyOf) {
    const shares = new Map(), countedUntil = new Map();
    depthFirst.order.forEach((node, position) => {
        const key = keyOf(node);
        if (key === undefined || position < countedUntil.get(key)) return;
        countedUntil.set(key, position + depthFirst.size[node]);
        const before = shares.get(key);
        shares.set(key, sides.map((side, n) => (before?.[n] ?? 0) + side.within[node]));
    });
    return shares;
}

const totals = sharesBy(functionOf);
const totalOf = (number, side) => totals.get(number)?.[side] ?? 0;

// From the root down to the node itself.
function pathTo(node) {
    const path = [node];
    while (path.at(-1) !== ROOT) path.push(parentOf(path.at(-1)));
    return path.reverse();
}
