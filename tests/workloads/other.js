// A second script, to time a build that was trained on mix.js: graphs, closures, strings and a
// small parser. Evaluates to a checksum.
var seed = 7;
function random(n) { seed = (seed * 69069 + 1) % 4294967296; return (seed >>> 9) % n; }
function Queue() { this.items = []; this.head = 0; }
Queue.prototype.put = function (item) { this.items.push(item); };
Queue.prototype.take = function () { return this.items[this.head++]; };
function reach(graph, start) {
  var queue = new Queue(), depth = {}, total = 0;
  depth[start] = 0;
  for (var name = start; name !== undefined; name = queue.take())
    graph[name].forEach(function (next) {
      if (!(next in depth)) { total += depth[next] = depth[name] + 1; queue.put(next); }
    });
  return total;
}
function formula(depth) {
  return depth ? '(' + formula(depth - 1) + '+-*'.charAt(random(3)) + formula(depth - 1) + ')' : '' + random(50);
}
function evaluate(tokens) {
  var token = tokens.pop();
  if (token !== ')') return parseInt(token, 10);
  var right = evaluate(tokens), operator = tokens.pop(), left = evaluate(tokens);
  tokens.pop();
  return (operator === '+' ? left + right : operator === '-' ? left - right : left * right) % 1009;
}
var sum = 0;
for (var round = 0; round < ROUNDS; round++) {
  var graph = {};
  for (var i = 0; i < 300; i++) graph['n' + i] = [1, 2, 3].map(function () { return 'n' + random(300); });
  for (i = 0; i < 4; i++) sum += reach(graph, 'n' + i);
  sum += evaluate(formula(8).match(/\d+|\S/g));
  sum += JSON.stringify(graph).split(',').filter(function (part) { return part.indexOf('7') > 0; }).length;
}
sum;
