; Later patterns win over earlier ones.
(identifier) @variable

((identifier) @constant
  (#match? @constant "^[A-Z][A-Z0-9_]+$"))

(field_identifier) @property
(statement_identifier) @label
(type_identifier) @type
[(primitive_type) (vector_type) (sized_type_specifier)] @type.builtin

[
  (kernel_qualifier)
  (type_qualifier)
  (storage_class_specifier)
  (gnu_asm_qualifier)
] @keyword.modifier

(macro_modifier (identifier) @constant.macro)
(attribute_specifier ["__attribute__" "__attribute"] @attribute)

["struct" "union" "enum" "typedef"] @keyword.type
["if" "else" "switch" "case" "default"] @keyword.conditional
["for" "while" "do" "break" "continue"] @keyword.repeat
["sizeof" "vec_step" "__builtin_astype" "__typeof__"] @keyword.operator
["goto" "__asm" "__asm__"] @keyword
"return" @keyword.return

["#if" "#ifdef" "#ifndef" "#elif" "#else" "#endif" "_Pragma"] @keyword.directive
[(preproc_directive) (preproc_pragma)] @keyword.directive
"#define" @keyword.directive.define
"#include" @keyword.import
(preproc_def name: (identifier) @constant.macro)
(preproc_function_def name: (identifier) @function.macro)
(macro_item name: (identifier) @function.macro)

(call_expression function: (identifier) @function.call)
(function_declarator declarator: (identifier) @function)

(number_literal) @number
(char_literal) @character
[(string_literal) (system_lib_string)] @string
(escape_sequence) @string.escape
[(true) (false)] @boolean
(null) @constant.builtin
(comment) @comment

[
  "=" "+" "-" "*" "/" "%" "~" "!" "&" "|" "^" "<<" ">>" "&&" "||" "++" "--" "?"
  "<" "<=" ">" ">=" "==" "!=" "+=" "-=" "*=" "/=" "%=" "&=" "|=" "^=" "<<=" ">>="
] @operator

["(" ")" "[" "]" "{" "}"] @punctuation.bracket
[";" "," ":" "." "->"] @punctuation.delimiter
