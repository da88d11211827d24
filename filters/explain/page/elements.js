// Text and tables. What comes from the profile only ever becomes text nodes and attribute values.

const byId = id => document.getElementById(id);
const percent = share => (100 * share).toFixed(2) + "%";
const signedPercent = share => (share < 0 ? "" : "+") + percent(share);
const counted = (count, one, many = one + "s") =>
    `${count.toLocaleString("en")} ${count === 1 ? one : many}`;

// One share for each side, which a comparison names.
const sharesText = shares =>
    shares.map((share, n) => percent(share) + (comparing ? ` of ${sideNames[n]}` : "")).join(", ");

function element(tag, properties, ...contents) {
    const made = Object.assign(document.createElement(tag), properties);
    made.append(...contents);
    return made;
}

const tableRow = (tag, cells) => element("tr", {}, ...cells.map(cell => element(tag, {}, cell)));

// The first half of a double click changes the page, so the second would hit something else.
const onFirstClick = action => event => event.detail < 2 && action(event);

// Fills a scrolling box with a table that gains rows as the reader nears its end.
function showTable(box, header, items, rowOf) {
    const ROWS_AT_ONCE = 200, body = element("tbody", {});
    const grow = () =>
        body.append(...items.slice(body.rows.length, body.rows.length + ROWS_AT_ONCE).map(rowOf));
    grow();
    box.replaceChildren(element("table", {}, element("thead", {}, header), body));
    box.scrollTop = 0;
    box.onscroll = () => box.scrollTop + 3 * box.clientHeight > box.scrollHeight && grow();
}

// A function's own name says more than its namespaces and class, so those are cut first.
function splitName(title) {
    let depth = 0, start = 0;
    for (const {0: mark, index} of title.matchAll(/[<>()]|::/g)) {
        if (mark === "::" && depth === 0) start = index + mark.length;
        depth += "<(".includes(mark) - ">)".includes(mark);
    }
    return [title.slice(0, start), title.slice(start)];
}

const nameParts = title => splitName(title).map(part => element("span", {}, part));

function functionButton(number) {
    const {title} = data.functions[number];
    const onclick = onFirstClick(() => select(number));
    return element("button", {className: "name", title, onclick}, ...nameParts(title));
}
