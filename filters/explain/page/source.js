// The selected function's source, with its own counts beside the lines.

// How much of a profile a line holds or, in a comparison, has gained.
function heatOf(counts) {
    const shares = sides.map((side, n) => counts[n] / side.total);
    return comparing ? shares[1] - shares[0] : shares[0];
}

// The lines of the file's excerpt that lie within the context of one with counts.
function linesNear(file, counts) {
    const numbers = [...counts.keys()];
    let next = 0;
    return file.lines.filter(([number]) => {
        while (numbers[next] < number - data.context) next++;
        return numbers[next] <= number + data.context;
    });
}

function sourceRow([number, text], counts, hottest) {
    const row = tableRow("td", [...sides.map((_, n) => counts?.[n] ?? ""), number, text]);
    if (counts) {
        const heat = heatOf(counts) / (hottest || 1);
        row.style.background =
            `hsl(${heat > 0 ? 14 : 212} 90% 55% / ${0.55 * Math.sqrt(Math.abs(heat))})`;
        row.classList.toggle("hottest", Math.abs(heat) === 1);
    }
    return row;
}

// `counts` maps line numbers, in rising order, to each side's count.
function sourceOfFile(file, counts, hottest) {
    const body = element("tbody", {});
    linesNear(file, counts).forEach((line, n, lines) => {
        body.append(sourceRow(line, counts.get(line[0]), hottest));
        body.lastChild.classList.toggle("after-gap", n > 0 && lines[n - 1][0] + 1 < line[0]);
    });
    const header =
        element("thead", {}, tableRow("th", [...comparing ? sideNames : ["count"], "line", ""]));
    const path = element("p", {className: "faint"}, file.path, file.note && ` (${file.note})`);
    return [path, element("table", {}, header, body)];
}

function showSource() {
    const {lines, noSource} = data.functions[view.selected], box = byId("source");
    if (noSource !== undefined) {
        box.replaceChildren(element("p", {}, `No source: ${data.reasons[noSource]}.`));
        return;
    }
    const byFile = new Map();
    let hottest = 0;
    for (const [file, number, ...counts] of lines) {
        byFile.set(file, (byFile.get(file) ?? new Map()).set(number, counts));
        hottest = Math.max(hottest, Math.abs(heatOf(counts)));
    }
    // A function's own file has most of its lines; others come by #include, #line or a compiler's
    // slip.
    const files = [...byFile].sort(([, a], [, b]) => b.size - a.size);
    box.replaceChildren(
        ...files.flatMap(([file, counts]) => sourceOfFile(data.files[file], counts, hottest)));
    box.scrollTop = 0;
    const row = box.querySelector(".hottest")?.getBoundingClientRect();
    const below = row ? row.bottom - box.getBoundingClientRect().top : 0;
    if (below > innerHeight / 3) box.scrollTop = below - innerHeight / 5;
}
