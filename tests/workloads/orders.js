// Parses, groups and prints orders, and finds routes. It shares no code with mix.js, so that a build
// trained on that one can be timed on this one. Evaluates to a checksum.
function Order(line) {
  var fields = /^(\w+),(\d+),(\d+)$/.exec(line);
  this.item = fields[1];
  this.price = parseInt(fields[2], 10) * Number(fields[3]);
}
Order.prototype.label = function () { return this.item.toUpperCase() + ': ' + this.price; };
function distances(links, start) {
  var found = {}, queue = [start];
  found[start] = 0;
  while (queue.length) {
    var at = queue.shift();
    links[at].forEach(function (to) {
      if (!(to in found)) { found[to] = found[at] + 1; queue.push(to); }
    });
  }
  return found;
}
var sum = 0;
for (var round = 0; round < ROUNDS; round++) {
  var text = '', totals = {}, links = [];
  for (var i = 0; i < 300; i++) {
    text += 'item' + (i * 7 + round) % 41 + ',' + i % 13 + ',' + (i * 31) % 97 + '\n';
    links.push([(i + 1) % 300, (i * 3 + round) % 300, (i * i) % 300]);
  }
  var orders = text.trim().split('\n').map(function (line) { return new Order(line); });
  orders.filter(function (o) { return o.price > 20; }).forEach(function (o) {
    totals[o.item] = (totals[o.item] || 0) + o.price;
  });
  orders.sort(function (a, b) { return b.price - a.price; });
  sum += orders.map(function (o) { return o.label(); }).join().length + JSON.stringify(totals).length;
  for (var start = 0; start < 4; start++) sum += distances(links, start)[150];
}
sum;
