[
  (function_definition)
  (compound_statement)
  (case_statement)
  (field_declaration_list)
  (enumerator_list)
  (initializer_list)
  (preproc_if)
  (preproc_ifdef)
  (preproc_elif)
  (preproc_else)
  (preproc_function_def)
  (comment)
] @fold
