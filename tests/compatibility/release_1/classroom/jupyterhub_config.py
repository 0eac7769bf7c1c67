import statelab_grader.hub

c = get_config()
statelab_grader.hub.configure(c, idle_minutes=60)

# Your own settings go below, and take effect when the hub next starts. For an https:// address:
# c.JupyterHub.ssl_cert = "/etc/ssl/class/fullchain.pem"
# c.JupyterHub.ssl_key = "/etc/ssl/class/privkey.pem"
