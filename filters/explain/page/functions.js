// The list of all functions, and the callers and callees of the selected one.

// The columns for one measure: its share on each side and, in a comparison, the change.
function shareColumns(measure, shareOf) {
    const columns = sideNames.map((side, n) => ({
                                      label: `${measure}\n${side}`.trim(),
                                      value: number => shareOf(number, n),
                                      text: number => percent(shareOf(number, n)),
                                  }));
    const change = number => shareOf(number, 1) - shareOf(number, 0);
    if (comparing)
        columns.push({
            label: `${measure}\nchange`,
            value: number => Math.abs(change(number)),
            text: number => signedPercent(change(number)),
        });
    return columns;
}

const listColumns = [
    ...shareColumns("own", (number, side) => sides[side].own[number]),
    ...shareColumns("total", totalOf),
    {label: "function", value: number => lowerTitles[number], text: functionButton},
].map(column => ({...column, id: column.label.replace("\n", "-")}));

const firstSort = comparing ? "own-change" : "own";
const sortsAscending = () => (view.sort === "function") !== view.reversed;

function sortedFunctions() {
    const {value} = listColumns.find(column => column.id === view.sort);
    const values = data.functions.map((_, number) => value(number));
    const direction = sortsAscending() ? 1 : -1;
    return [...data.functions.keys()]
        .filter(number => matches.functions?.[number] ?? true)
        .sort((a, b) => direction * ((values[a] > values[b]) - (values[a] < values[b])));
}

function sortingHeader({id, label}) {
    const onclick = () => {
        go({sort: id, reversed: id === view.sort && !view.reversed});
        byId(`sort-${id}`).focus({preventScroll: true});
    };
    const cell = element("th", {}, element("button", {id: `sort-${id}`, onclick}, label));
    if (id === view.sort)
        cell.setAttribute("aria-sort", sortsAscending() ? "ascending" : "descending");
    return cell;
}

function listRow(number) {
    const row = tableRow("td", listColumns.map(column => column.text(number)));
    row.dataset.function = number;
    row.classList.toggle("selected", number === view.selected);
    return row;
}

function showFunctions() {
    const numbers = sortedFunctions();
    const some = matches.functions ? `${numbers.length.toLocaleString("en")} of ` : "";
    byId("functions-heading").textContent = some + counted(data.functions.length, "function");
    showTable(
        byId("functions"), element("tr", {}, ...listColumns.map(sortingHeader)), numbers, listRow);
}

function markSelectedRow() {
    const list = byId("functions");
    list.querySelector(".selected")?.classList.remove("selected");
    list.querySelector(`[data-function="${view.selected}"]`)?.classList.add("selected");
}

// `pick(caller, callee)` gives the neighbour in a call that concerns the selected function. The
// call tree says what share lies within such calls, and the call targets how many there were.
function showNeighbours(role, pick) {
    const shares = sharesBy(
        node => parentOf(node) === ROOT ? undefined
                                        : pick(functionOf(parentOf(node)), functionOf(node)));
    const calls = new Map(data.calls.map(([caller, callee, ...n]) => [pick(caller, callee), n]));
    calls.delete(undefined);

    const sum = counts => counts?.reduce((a, b) => a + b) ?? 0;
    const numbers = [...new Set([...shares.keys(), ...calls.keys()])].sort(
        (a, b) => sum(shares.get(b)) - sum(shares.get(a)) || sum(calls.get(b)) - sum(calls.get(a)));
    const labels =
        ["share", "calls"].flatMap(measure => sideNames.map(side => `${measure}\n${side}`.trim()));
    const rowOf = number => tableRow("td", [
        ...sides.map((_, n) => shares.has(number) ? percent(shares.get(number)[n]) : ""),
        ...sides.map((_, n) => calls.get(number)?.[n] ?? ""), functionButton(number)
    ]);
    showTable(
        byId(role + "s"), tableRow("th", [...labels, counted(numbers.length, role)]), numbers,
        rowOf);
}

function showCallersAndCallees() {
    showNeighbours("caller", (caller, callee) => callee === view.selected ? caller : undefined);
    showNeighbours("callee", (caller, callee) => caller === view.selected ? callee : undefined);
}
