report_sources = files(
  'baseline.c',
  'describe.c',
  'errors.c',
  'identity.c',
  'matrix.c',
  'merge.c',
  'model.c',
  'record.c',
  'render_html.c',
  'render_json.c',
  'render_junit.c',
  'render_markdown.c',
  'render_sarif.c',
  'render_text.c',
  'source_links.c',
  'summary.c',
  'suppress.c',
  'text.c',
)

page_resources = import('gnome').compile_resources('page_resources', 'page/resources.xml',
  source_dir: 'page', c_name: 'page')
