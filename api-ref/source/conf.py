project = "ironic-vif API"
extensions = ["os_api_ref", "openstackdocstheme"]
openstackdocs_auto_name = False
openstackdocs_auto_version = False
html_theme = "openstackdocs"
html_show_copyright = False
os_api_ref_min_microversion = "1.1"
os_api_ref_max_microversion = "1.115"
