# Values for the Zero to JupyterHub chart. Replace what is in CAPITALS. See docs/kubernetes.md.
hub:
  config:
    JupyterHub:
      authenticator_class: generic-oauth
    GenericOAuthenticator:
      client_id: CLIENT_ID
      client_secret: CLIENT_SECRET
      oauth_callback_url: https://HUB_HOST/hub/oauth_callback
      authorize_url: https://LOGIN_HOST/authorize
      token_url: https://LOGIN_HOST/token
      userdata_url: https://LOGIN_HOST/userinfo
      username_claim: preferred_username
    Authenticator:
      allowed_users: [INSTRUCTOR, STUDENT]
      # The exchange knows Formgrader by this name, so no person may have it.
      blocked_users: [formgrader]
    Spawner:
      group_overrides:
        instructors:
          groups: [instructors]
          spawner_override:
            environment:
              STATELAB_FORMGRADER: /services/formgrader/
  loadRoles:
    formgrader:
      groups: [instructors]
      scopes: ["access:services!service=formgrader"]
  extraConfig:
    instructors: |
      c.JupyterHub.load_groups = {"instructors": {"users": ["INSTRUCTOR"]}}
  services:
    formgrader:
      url: http://formgrader:8888
      oauth_no_confirm: true
      display: false
    ngshare: {}

proxy:
  https:
    enabled: true
    hosts: [HUB_HOST]
    letsencrypt:
      contactEmail: EMAIL

singleuser:
  image:
    name: REGISTRY/statelab-student
    tag: TAG
  cmd: jupyterhub-singleuser
  extraEnv:
    STATELAB_COURSE: statelab
    STATELAB_EXCHANGE: http://ngshare:8080/services/ngshare
  memory:
    guarantee: 400M
    limit: 1G
  storage:
    capacity: 1Gi
  networkPolicy:
    egress:
      - to:
          - podSelector:
              matchLabels:
                app: ngshare
        ports:
          - port: 8080

cull:
  enabled: true
  timeout: 3600
