-- Refuses what the transcoder would drop: an unknown field in a JSON body, and a query parameter with no value.
-- A misspelt validateOnly would otherwise be a write. The body streams by, and the transcoder judges its syntax.
-- fields.py defines REQUESTS, TYPES and NAMESPACE above this text.

local LONGEST_NAME = 100
local BARE_END = "[^%w_$.+-]"

local function character(digits)
  return string.char(tonumber(digits, 16))
end

local function report(handle, fault)
  handle:streamInfo():dynamicMetadata():set(NAMESPACE, "fault", (fault:gsub("[^ -~]", "?")))
end

-- Takes a key or a value. Returns the path of a key that is unknown.
local function take(stack, text)
  local top = stack[#stack]
  if not top.wants_key then
    return nil
  end
  top.wants_key, top.key = false, text:gsub("\\u00([0-7]%x)", character)
  top.holds = top.type and (top.type.entries or top.type.fields[top.key])
  if top.holds or not top.type then
    return nil
  end
  local keys = {}
  for _, level in ipairs(stack) do
    keys[#keys + 1] = level.key
  end
  return table.concat(keys, ".")
end

-- Returns a function that takes each chunk in turn, and gives an unknown field and where in the chunk it ends.
local function scanner(request)
  local stack = { { holds = request } }
  -- A token may span chunks. The transcoder also takes single quotes and bare keys.
  local text, ending, escaped
  return function(chunk)
    local at = 1
    while at <= #chunk do
      if text then
        local stop = chunk:find(ending, escaped and at + 1 or at)
        escaped = stop and ending ~= BARE_END and chunk:byte(stop) == 92
        local last = escaped and stop or (stop or #chunk + 1) - 1
        text = text .. chunk:sub(at, math.min(last, at + LONGEST_NAME - #text))
        at = last + 1
        if stop and not escaped then
          local unknown = take(stack, text)
          at, text = ending == BARE_END and at or at + 1, nil
          if unknown then
            return unknown, at - 1
          end
        end
      else
        at = chunk:find("[%w_$.+'\"{}%[%],-]", at)
        if not at then
          return nil
        end
        local mark, top = chunk:sub(at, at), stack[#stack]
        at = at + 1
        if mark == "{" then
          stack[#stack + 1] = { is_object = true, wants_key = true, type = TYPES[top.holds] }
        elseif mark == "[" then
          stack[#stack + 1] = { holds = top.holds }
        elseif mark == "}" or mark == "]" then
          stack[math.max(#stack, 2)] = nil
        elseif mark == "," then
          top.wants_key = top.is_object
        elseif mark == '"' or mark == "'" then
          text, ending = "", "[\\" .. mark .. "]"
        else
          text, ending = mark, BARE_END
        end
      end
    end
  end
end

function envoy_on_request(handle)
  local path, scan = handle:headers():get(":path") or "", nil
  for parameter in (path:match("^/v1/[^?]*%?(.*)") or ""):gmatch("[^&]+") do
    if not parameter:find("^[^=]+=") then
      report(handle, "the query parameter '" .. parameter:sub(1, LONGEST_NAME) .. "' is not NAME=VALUE")
      handle:respond({ [":status"] = "400" }, "")
    end
  end
  for chunk in handle:bodyChunks() do
    if not scan then
      -- By now the transcoder has rewritten the path of a JSON call to its method's.
      local method = handle:headers():get(":path")
      if method == path or not REQUESTS[method] then
        return
      end
      scan = scanner(REQUESTS[method])
    end
    local bytes = chunk:length() > 0 and chunk:getBytes(0, chunk:length()) or ""
    local unknown, last = scan(bytes)
    if unknown then
      -- A filter cannot answer once the headers have gone on, so the transcoder is given a syntax error.
      report(handle, "the body has the unknown field '" .. unknown .. "'")
      chunk:setBytes(bytes:sub(1, last) .. " !!!!!!!!")
      return
    end
  end
end
