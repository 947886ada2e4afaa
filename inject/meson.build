inject_sources = files('calls.c', 'decide.c', 'rule.c', 'sites.c', 'suggest.c')
