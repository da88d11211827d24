// Appended to explain's page: helpers with which a test acts as a user, and reports what it sees.
"use strict";

function report(label, text) {
    console.log(`SEEN ${label}=${encodeURIComponent(text)} END`);
}

function look(...ids) {
    for (const id of ids)
        report(id, document.getElementById(id).innerText.replace(/\s+/g, " ").trim());
}

function typeInSearch(text) {
    const box = document.getElementById("search");
    box.value = text;
    box.dispatchEvent(new Event("input"));
}

// `across` is a share of the flame graph's width.
function clickFrame(row, across) {
    const flame = document.getElementById("flame"), box = flame.getBoundingClientRect();
    const place = {clientX: box.left + across * box.width, clientY: box.top + 18 * row + 9};
    flame.dispatchEvent(new MouseEvent("click", place));
}

function colourAt(row, across) {
    const flame = document.getElementById("flame");
    const [red, , blue] = flame.getContext("2d").getImageData(across * flame.width, 18 * row + 1, 1, 1).data;
    return red > blue ? "red" : "blue";
}
