project = "ironic-vif"
extensions = ["oslo_config.sphinxext"]
html_theme = "alabaster"
html_theme_options = {"page_width": "1100px"}
html_show_copyright = False
