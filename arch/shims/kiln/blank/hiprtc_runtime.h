/*
 * This file is empty on purpose. With its folder first on the search path, the compiler finds it in
 * place of hipRTC's built-in header of the same name, which is thereby turned off.
 */
