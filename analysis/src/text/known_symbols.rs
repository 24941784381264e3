//! The spellings whose symbols are constants.

use super::Symbol;

macro_rules! known_symbols {
    ($($name:ident $text:literal)*) => {
        pub(super) const KNOWN: &[&str] = &[$($text),*];

        /// The spellings that code matches on.
        pub mod sym {
            #[allow(non_camel_case_types, clippy::upper_case_acronyms)]
            enum Index { $($name),* }
            $(pub const $name: super::Symbol = super::Symbol::at(Index::$name as u32);)*
        }
    };
}

known_symbols! {
    EMPTY ""
    L_PAREN "(" R_PAREN ")" L_BRACKET "[" R_BRACKET "]" L_BRACE "{" R_BRACE "}"
    COMMA "," SEMICOLON ";" COLON ":" QUESTION "?" DOT "." ARROW "->" ELLIPSIS "..."
    PLUS "+" MINUS "-" STAR "*" SLASH "/" PERCENT "%" AMPERSAND "&" BAR "|" CARET "^"
    TILDE "~" BANG "!" INCREMENT "++" DECREMENT "--" SHIFT_LEFT "<<" SHIFT_RIGHT ">>"
    LESS "<" GREATER ">" LESS_EQUAL "<=" GREATER_EQUAL ">=" EQUAL "==" NOT_EQUAL "!="
    AND "&&" OR "||" HASH "#" HASH_HASH "##"
    ASSIGN "=" PLUS_ASSIGN "+=" MINUS_ASSIGN "-=" STAR_ASSIGN "*=" SLASH_ASSIGN "/="
    PERCENT_ASSIGN "%=" AMPERSAND_ASSIGN "&=" BAR_ASSIGN "|=" CARET_ASSIGN "^="
    SHIFT_LEFT_ASSIGN "<<=" SHIFT_RIGHT_ASSIGN ">>="

    // Keywords run from here to TYPES_COMPATIBLE; those to AUTO_TYPE can open a declaration.
    VOID "void" BOOL "bool" C_BOOL "_Bool" CHAR "char" SHORT "short" INT "int" LONG "long"
    HALF "half" FLOAT "float" DOUBLE "double" SIGNED "signed" SIGNED_ "__signed"
    SIGNED__ "__signed__" UNSIGNED "unsigned" FLOAT16 "_Float16" FP16 "__fp16" BF16 "__bf16"
    INT128 "__int128" COMPLEX "_Complex" BIT_INT "_BitInt" STRUCT "struct" UNION "union" ENUM "enum"
    TYPEDEF "typedef" EXTERN "extern" STATIC "static" AUTO "auto" REGISTER "register"
    INLINE "inline" INLINE_ "__inline" INLINE__ "__inline__" NORETURN "_Noreturn"
    CONST "const" CONST_ "__const" CONST__ "__const__"
    VOLATILE "volatile" VOLATILE_ "__volatile" VOLATILE__ "__volatile__"
    RESTRICT "restrict" RESTRICT_ "__restrict" RESTRICT__ "__restrict__"
    NONNULL "_Nonnull" NULLABLE "_Nullable"
    GLOBAL "global" GLOBAL_ "__global" LOCAL "local" LOCAL_ "__local"
    CONSTANT "constant" CONSTANT_ "__constant" PRIVATE "private" PRIVATE_ "__private"
    GENERIC "generic" GENERIC_ "__generic" KERNEL "kernel" KERNEL_ "__kernel"
    READ_ONLY "read_only" READ_ONLY_ "__read_only" WRITE_ONLY "write_only"
    WRITE_ONLY_ "__write_only" READ_WRITE "read_write" READ_WRITE_ "__read_write"
    ATTRIBUTE_ "__attribute" ATTRIBUTE "__attribute__" ALIGNAS "_Alignas"
    TYPEOF_ "__typeof" TYPEOF "__typeof__" AUTO_TYPE "__auto_type"
    IF "if" ELSE "else" FOR "for" WHILE "while" DO "do" SWITCH "switch" CASE "case"
    DEFAULT "default" BREAK "break" CONTINUE "continue" RETURN "return" GOTO "goto"
    SIZEOF "sizeof" VEC_STEP "vec_step" ALIGNOF "_Alignof" ALIGNOF_ "__alignof"
    ALIGNOF__ "__alignof__" TRUE "true" FALSE "false" ASM_ "__asm" ASM "__asm__"
    EXTENSION "__extension__" STATIC_ASSERT "_Static_assert" GENERIC_SELECTION "_Generic"
    LABEL "__label__" FUNC "__func__" FUNCTION "__FUNCTION__" PRETTY_FUNCTION "__PRETTY_FUNCTION__"
    REAL "__real__" IMAG "__imag__" AS_TYPE "__builtin_astype"
    CONVERT_VECTOR "__builtin_convertvector" OFFSETOF "__builtin_offsetof"
    VA_ARG "__builtin_va_arg" CHOOSE_EXPR "__builtin_choose_expr"
    TYPES_COMPATIBLE "__builtin_types_compatible_p"

    // A keyword only from OpenCL C 2.0.
    PIPE "pipe"

    DEFINE "define" UNDEF "undef" INCLUDE "include" INCLUDE_NEXT "include_next" IMPORT "import"
    IFDEF "ifdef" IFNDEF "ifndef" ELIF "elif" ELIFDEF "elifdef" ELIFNDEF "elifndef" ENDIF "endif"
    LINE "line" ERROR "error" WARNING "warning" PRAGMA "pragma" DEFINED "defined"
    VA_ARGS "__VA_ARGS__" VA_OPT "__VA_OPT__"
}
