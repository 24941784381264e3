// OpenCL C 1.0 to 3.0, as it is written: before macros are expanded.
const C = require("tree-sitter-c/grammar");

const { PREC, commaSep, commaSep1 } = C;

const withUnderscores = (...words) => words.flatMap((word) => [word, `__${word}`]);

const SCALARS = "char uchar short ushort int uint long ulong half float double".split(" ");
const WIDTHS = [2, 3, 4, 8, 16];
const IMAGES = [
  "1d 1d_array 1d_buffer 2d 2d_array 2d_depth 2d_array_depth",
  "2d_msaa 2d_array_msaa 2d_msaa_depth 2d_array_msaa_depth 3d",
].flatMap((shapes) => shapes.split(" "));
const ATOMICS = "int uint long ulong float double flag intptr_t uintptr_t size_t ptrdiff_t";
const OPAQUE = "sampler_t event_t queue_t ndrange_t clk_event_t reserve_id_t cl_mem_fence_flags";

/** A pointer or block declarator around `inner`. */
const indirection = ($, operator, inner) =>
  prec.dynamic(
    1,
    prec.right(seq(operator, repeat(choice($.type_qualifier, $.attribute_specifier)), inner)),
  );

/** The members of the inherited choice `rule`, less the rules named in `dropped`. */
const without = (rule, ...dropped) =>
  rule.members.filter((member) => !dropped.includes(member.name ?? member.content?.name));

const opencl = grammar(C, {
  name: "opencl",

  // A pragma may stand between any two tokens, such as an `if` and its loop.
  extras: ($, inherited) => [...inherited, $.preproc_pragma],

  conflicts: ($) => [
    [$.type_specifier, $.expression],
    [$.type_specifier, $.macro_modifier],
    [$.type_specifier, $.sized_type_specifier],
    [$.sized_type_specifier],
    [$.attributed_statement],
    [$._declaration_modifiers, $.attributed_statement],
    [$.enum_specifier],
    [$.function_declarator, $._function_declaration_declarator],
    [$._block_item, $.statement],
    [$._top_level_item, $._top_level_statement],
    [$.type_qualifier, $.extension_expression],
    [$.type_specifier, $.expression, $.macro_item],
    [$.sized_type_specifier, $.macro_modifier],
    [$.type_specifier, $.sized_type_specifier, $.macro_modifier],
    [$.type_specifier, $.macro_item],
    [$._type_definition_declarators, $.attributed_type_declarator],
    [$.attributed_field_declarator, $._field_declaration_declarator],
    [$._declarator, $.type_specifier],
    [$._declarator, $.type_specifier, $.macro_item],
    [$._declarator, $.type_specifier, $.macro_modifier],
    [$.type_specifier, $.vector_literal],
  ],

  rules: {
    // K&R definitions and `extern "C"` are not OpenCL C, and they compete with macro signatures.
    _top_level_item: ($, inherited) =>
      choice(
        ...without(inherited, "_old_style_function_definition", "linkage_specification"),
        $.macro_item,
      ),

    _block_item: ($, inherited) =>
      choice(
        ...without(inherited, "_old_style_function_definition", "linkage_specification"),
        $.macro_item,
      ),

    // `DEFINE_KERNEL(add, +)` with no semicolon, or a macro that opens a body.
    macro_item: ($) =>
      prec.dynamic(
        -3,
        prec.right(seq(field("name", $.identifier), field("arguments", $.macro_arguments))),
      ),

    macro_arguments: ($) =>
      seq(
        "(",
        commaSep(choice($.expression, $.type_descriptor, $.compound_statement, $._operator)),
        ")",
      ),

    _operator: () => choice(..."+ - * / % & | ^ << >> < > <= >= == != && ||".split(" ")),

    // A computed include may be any tokens: `#include M2S(INCLUDE_PATH/inc_types.h)`.
    preproc_include: ($) =>
      seq(
        alias(/#[ \t]*include(_next)?/, "#include"),
        field("path", choice($.string_literal, $.system_lib_string, $.computed_path)),
        token.immediate(/\r?\n/),
      ),

    computed_path: () => /[A-Za-z_]([^/\n]|\/[^*/\n])*/,

    preproc_pragma: () => token(prec(1, seq("#", /[ \t]*/, "pragma", /(\\\r?\n|[^\n])*/))),

    _pragma_operator: ($) => seq("_Pragma", "(", $.string_literal, ")"),

    // A word before the type that only a macro can explain: `KERNEL_FQ`, `GLOBAL_AS`.
    macro_modifier: ($) => prec.dynamic(-2, $.identifier),

    _leading_modifiers: ($) => repeat1(choice($._declaration_modifiers, $.macro_modifier)),

    _declaration_specifiers: ($) =>
      prec.right(
        seq(
          optional($._leading_modifiers),
          field("type", $.type_specifier),
          repeat($._declaration_modifiers),
        ),
      ),

    _declaration_modifiers: ($) =>
      choice(
        $.storage_class_specifier,
        $.kernel_qualifier,
        $.type_qualifier,
        $.attribute_specifier,
      ),

    _type_definition_type: ($) => $._declaration_specifiers,

    type_descriptor: ($) =>
      seq($._declaration_specifiers, field("declarator", optional($._abstract_declarator))),

    kernel_qualifier: () => choice(...withUnderscores("kernel")),

    address_space_qualifier: () =>
      choice(...withUnderscores("global", "local", "constant", "private", "generic")),

    access_qualifier: () => choice(...withUnderscores("read_only", "write_only", "read_write")),

    storage_class_specifier: () =>
      choice("extern", "static", "auto", "register", "inline", "__inline", "__inline__"),

    type_qualifier: ($) =>
      choice(
        ..."const __const volatile __volatile restrict __restrict __restrict__".split(" "),
        ..."__extension__ _Noreturn __block pipe".split(" "),
        $.alignas_qualifier,
        $.address_space_qualifier,
        $.access_qualifier,
      ),

    type_specifier: ($, inherited) =>
      choice(...without(inherited, "macro_type_specifier"), $.vector_type, $.typeof_specifier),

    typeof_specifier: ($) =>
      seq(choice("__typeof__", "__typeof"), "(", choice($.expression, $.type_descriptor), ")"),

    primitive_type: () =>
      token(
        choice(
          ..."void bool _Bool char uchar ushort int uint ulong half float double".split(" "),
          ..."size_t ptrdiff_t intptr_t uintptr_t".split(" "),
          ...IMAGES.map((shape) => `image${shape}_t`),
          ...ATOMICS.split(" ").map((type) => `atomic_${type}`),
          ...OPAQUE.split(" "),
        ),
      ),

    vector_type: () =>
      token(choice(...SCALARS.flatMap((scalar) => WIDTHS.map((width) => scalar + width)))),

    function_definition: ($) =>
      seq(
        $._declaration_specifiers,
        field("declarator", $._declarator),
        field("body", $.compound_statement),
      ),

    declaration: ($) =>
      seq(
        $._declaration_specifiers,
        commaSep1(
          field(
            "declarator",
            choice(
              seq($._declaration_declarator, optional($.gnu_asm_expression)),
              $.init_declarator,
            ),
          ),
        ),
        ";",
      ),

    _empty_declaration: ($) =>
      seq(
        optional($._leading_modifiers),
        choice($.struct_specifier, $.union_specifier, $.enum_specifier),
        ";",
      ),

    attributed_declarator: ($) => prec.right(seq($._declarator, repeat1($.attribute_specifier))),

    attributed_field_declarator: ($) =>
      prec.right(seq($._field_declarator, repeat1($.attribute_specifier))),

    attributed_type_declarator: ($) =>
      prec.right(seq($._type_declarator, repeat1($.attribute_specifier))),

    attributed_statement: ($) =>
      seq(repeat1(choice($.attribute_specifier, $._pragma_operator)), $.statement),

    pointer_declarator: ($) => indirection($, choice("*", "^"), field("declarator", $._declarator)),

    pointer_field_declarator: ($) => indirection($, "*", field("declarator", $._field_declarator)),

    pointer_type_declarator: ($) =>
      indirection($, choice("*", "^"), field("declarator", $._type_declarator)),

    abstract_pointer_declarator: ($) =>
      indirection($, choice("*", "^"), field("declarator", optional($._abstract_declarator))),

    parameter_declaration: ($) =>
      seq(
        $._declaration_specifiers,
        optional(field("declarator", choice($._declarator, $._abstract_declarator))),
      ),

    parameter_list: ($) =>
      seq("(", commaSep(choice($.parameter_declaration, $.variadic_parameter, $.macro_item)), ")"),

    union_specifier: ($) => aggregate($, "union"),

    struct_specifier: ($) => aggregate($, "struct"),

    _non_case_statement: ($, inherited) =>
      choice(...without(inherited, "seh_try_statement", "seh_leave_statement")),

    switch_statement: ($) =>
      seq("switch", field("condition", $.parenthesized_expression), field("body", $.statement)),

    _expression_not_binary: ($, inherited) =>
      choice(
        inherited,
        $.vector_literal,
        $.block_literal,
        $.vec_step_expression,
        $.astype_expression,
      ),

    // Binds tighter than a cast: `(float4)(a, b, c, d).xy` swizzles the literal.
    vector_literal: ($) =>
      prec.dynamic(
        2,
        seq("(", field("type", $.vector_type), ")", "(", commaSep1($.expression), ")"),
      ),

    block_literal: ($) =>
      seq(
        "^",
        optional(seq(field("type", $.type_specifier), repeat("*"))),
        optional(field("parameters", $.parameter_list)),
        field("body", $.compound_statement),
      ),

    vec_step_expression: ($) =>
      prec(
        PREC.SIZEOF,
        seq(
          "vec_step",
          choice(field("value", $.expression), seq("(", field("type", $.type_descriptor), ")")),
        ),
      ),

    astype_expression: ($) =>
      seq(
        choice("__builtin_astype", "__builtin_convertvector"),
        "(",
        field("value", $.expression),
        ",",
        field("type", $.type_descriptor),
        ")",
      ),

    // Attributes and macros take types too: `vec_type_hint(float4)`.
    argument_list: ($) =>
      seq(
        "(",
        commaSep(choice($.expression, $.compound_statement, prec.dynamic(-1, $.type_descriptor))),
        ")",
      ),

    gnu_asm_qualifier: () => choice("volatile", "__volatile", "__volatile__", "inline", "goto"),

    // A preprocessing number, which covers `1.0h`, `0x1p-3f` and `1ul` alike.
    number_literal: () => /\.?[0-9]([eEpP][-+]|[0-9a-zA-Z_.])*/,
  },
});

// Of two patterns that match the same word the earlier wins, so `identifier` must follow
// `vector_type`, and inheritance puts new rules last.
const { identifier, ...otherRules } = opencl.grammar.rules;
opencl.grammar.rules = { ...otherRules, identifier };
module.exports = opencl;

function aggregate($, keyword) {
  return prec.right(
    seq(
      keyword,
      repeat($.attribute_specifier),
      choice(
        seq(field("name", $._type_identifier), field("body", optional($.field_declaration_list))),
        field("body", $.field_declaration_list),
      ),
      optional($.attribute_specifier),
    ),
  );
}
