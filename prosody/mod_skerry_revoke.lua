-- Prosody checks an account only at login. This ends the sessions of one that has since been removed.
local host = prosody.hosts[module.host]

module:add_timer(1, function()
	for name, user in pairs(host.sessions) do
		if not host.users.user_exists(name) then
			for _, session in pairs(user.sessions) do
				session:close("not-authorized")
			end
		end
	end
	return 1
end)
