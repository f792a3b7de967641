-- Prosody checks an account only at login. This ends the sessions of one that has since been removed.
local user_exists = require("core.usermanager").user_exists

module:add_timer(1, function()
	for name, user in pairs(prosody.hosts[module.host].sessions) do
		if not user_exists(name, module.host) then
			for _, session in pairs(user.sessions) do
				session:close("not-authorized")
			end
		end
	end
	return 1
end)
