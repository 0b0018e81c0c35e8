---@meta
-- The messages that cross the link. src/protocol.ts defines and explains them.

---@class stet.Hello
---@field type "hello"
---@field protocol integer
---@field root string
---@field agent string
---@field directory string
---@field host? string
---@field brief? boolean

---@class stet.Snapshot
---@field path string
---@field bytes? string
---@field lossy? string
---@field unreadable? string
---@field mode? integer
---@field link? string

---@class stet.FileEffect
---@field path string
---@field kind stet.Kind
---@field from? string
---@field after? string
---@field unknown? string

---@class stet.PreTool
---@field type "pre_tool"
---@field key string
---@field call string
---@field session string
---@field tool string
---@field args table
---@field started number
---@field directory string
---@field request? table
---@field paths table<string, string>
---@field files stet.Snapshot[]
---@field shell? { files: stet.FileEffect[], unknown: string[] }

---@class stet.PostTool
---@field type "post_tool"
---@field key string
---@field error? string
---@field files? stet.Snapshot[]

---@class stet.Write
---@field path string
---@field before? string
---@field after? string
---@field from? string

---@class stet.Decision
---@field verdict "accept"|"always"|"reject"|"amend"|"defer"
---@field message? string
---@field writes? stet.Write[]

-- src/hook/link.ts defines and explains the rest.

---@class stet.HookCall
---@field id? string
---@field batch? string
---@field kind "edit"|"shell"
---@field tool string
---@field args table
---@field directory string
---@field path? string
---@field shell? { files: stet.FileEffect[], unknown: string[] }
---@field warning? string

---@class stet.HookFiring
---@field step "before"|"permission"|"after"|"prompt"|"stop"
---@field session string
---@field thread? string
---@field call? stet.HookCall
---@field review? "hold"|"announce"
---@field terminal? "asks too"|"can ask"
---@field writes? boolean
---@field remembers? boolean
---@field own? string
---@field error? string

---@class stet.HookOutcome
---@field verdict "pass"|"ask"|"accept"|"always"|"reject"
---@field message? string
---@field args? table
---@field key? string
---@field writes? stet.Write[]
---@field expects? stet.Write[]
