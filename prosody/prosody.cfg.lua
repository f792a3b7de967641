-- Prosody for a Skerry platform. `skerry run` and `skerry serve` start it with this very file.
--
-- To start it by hand, from this folder, for `skerry serve --home HOME --listen 127.0.0.1:5222 --server none`:
--
--   export SKERRY_SITE=HOME/server SKERRY_HOST=127.0.0.1 SKERRY_PORT=5222 SKERRY_MODULES=$PWD
--   prosody --config prosody.cfg.lua -F
--
-- SKERRY_SITE is an absolute path. `skerry serve` makes it, and it holds server.crt, server.key, the accounts and the log.
local site = ENV_SKERRY_SITE

data_path = site .. "/data"
certificates = site
log = { warn = site .. "/prosody.log" }

-- One port, for clients. No other server is ever spoken to.
interfaces = { ENV_SKERRY_HOST }
c2s_ports = { ENV_SKERRY_PORT + 0 }

-- It runs as whoever started it. In a container that is often root, which Prosody would refuse.
run_as_root = true

plugin_paths = { ENV_SKERRY_MODULES }
modules_enabled = {
	"saslauth",
	"tls",
	"roster", -- SPADE asks for its roster at login.
	"disco",
	"ping", -- Agents pace what they send by it.
	"skerry_revoke", -- Beside this file: logs out an account that has been removed.
}
modules_disabled = {
	"s2s",
	"s2s_auth_certs",
	"offline", -- A message for an agent that has gone is worthless.
}

-- Only `skerry invite` makes accounts, and passwords are stored hashed.
authentication = "internal_hashed"
allow_registration = false
c2s_require_encryption = true

-- Skerry cuts longer messages into parts well below this.
c2s_stanza_size_limit = 256 * 1024

-- Migrants are small and waited for, so they should leave at once.
network_settings = { nagle = false }

-- Not a DNS name: agents dial the host in their invite, and check that the certificate names this one.
VirtualHost "skerry"
	ssl = { certificate = site .. "/server.crt", key = site .. "/server.key" }
