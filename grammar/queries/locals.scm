[
  (translation_unit)
  (function_definition)
  (block_literal)
  (compound_statement)
  (for_statement)
] @local.scope

(function_declarator declarator: (identifier) @local.definition.function)
(parameter_declaration declarator: (identifier) @local.definition.parameter)
(declaration declarator: (identifier) @local.definition.var)
(init_declarator declarator: (identifier) @local.definition.var)
(pointer_declarator declarator: (identifier) @local.definition.var)
(array_declarator declarator: (identifier) @local.definition.var)
(enumerator name: (identifier) @local.definition.constant)
(field_declaration declarator: (field_identifier) @local.definition.field)
(type_definition declarator: (type_identifier) @local.definition.type)
(preproc_def name: (identifier) @local.definition.macro)
(preproc_function_def name: (identifier) @local.definition.macro)

[(identifier) (type_identifier)] @local.reference
