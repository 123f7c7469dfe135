// Package lex cuts SQL text into tokens, and decodes names and literals as the
// text's dialect does.
//
// A Source is a text with its tokens. A Cursor walks a Span of them, and keeps the
// first error that its user reports.
package lex
