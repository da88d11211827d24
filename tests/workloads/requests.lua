-- What wrk sends to server.cc. The argument "other" chooses a second mix, to time a trained build on.
local requests, sent = {}, 0

function init(arguments)
  local other = arguments[1] == "other"
  math.randomseed(other and 2 or 1)
  for i = 1, 4096 do
    local path = (other and "/api/v2/sessions/" or "/items/") .. math.random(other and 800 or 3000)
    local headers = {["User-Agent"] = "wrk/4 (load generator)", Accept = "text/plain, */*;q=0.8"}
    for n = 1, math.random(other and 6 or 4) do
      headers["X-Trace-" .. n] = string.rep("f", math.random(8, 40))
    end
    if math.random(other and 3 or 5) == 1 then
      requests[i] = wrk.format("PUT", path, headers, string.rep("x", math.random(other and 900 or 400)))
    else
      requests[i] = wrk.format("GET", path, headers)
    end
  end
end

function request()
  sent = sent + 1
  return requests[sent % #requests + 1]
end
